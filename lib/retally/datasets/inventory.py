"""What `retally data` does: list the data sets, and fetch the corpora for offline work."""

from collections.abc import Iterator, Sequence

from retally.datasets import corpora
from retally.datasets.catalogue import Entry
from retally.errors import InputError
from retally.paths import catalogue
from retally.suggest import suggestion


def listing() -> str:
    """One line for each data set: its size, whether it is on this machine, and its licence."""
    rows = [("name", "rows", "state", "title", "licence")]
    rows += [
        (name, f"{entry['rows']:,}", _state(entry), entry["title"], entry["licence"])
        for name, entry in catalogue().items()
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _state(entry: Entry) -> str:
    if entry["kind"] != "corpus":
        return "included"
    return "cached" if corpora.is_cached(entry) else "not fetched"


def fetch(names: Sequence[str] = ()) -> Iterator[str]:
    """Download the named corpora, or all of them, and yield a line as each is ready."""
    entries = catalogue()
    for name in names:
        if name not in entries:
            raise InputError(f"No data set is called {name!r}. {suggestion(name, entries)}")
    for name in names or [name for name in entries if entries[name]["kind"] == "corpus"]:
        entry = entries[name]
        place = corpora.fetch(name, entry) if entry["kind"] == "corpus" else "included"
        yield f"{name}: {place}"

"""References to a paper and to our report on it, as text and as BibTeX."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from retally.escape import for_latex
from retally.publish import record
from retally.publish.record import Record

_OUR_AUTHOR = "The retally contributors"
_FORMAT_1_YEAR = 2027


def short_reference(paper: Mapping[str, Any]) -> str:
    """Authors and year, as far as they are known; otherwise the title."""
    fields = paper["reference"]
    names = [each.partition(",")[0] for each in fields.get("author", "").split(" and ") if each]
    who = f"{names[0]} et al." if len(names) > 2 else " and ".join(names) or f"“{fields['title']}”"
    return str(paper.get("cited_as") or who + (f", {fields['year']}" if "year" in fields else ""))


def reference(fields: Mapping[str, Any]) -> str:
    """BibTeX fields as one line."""
    authors = (each.split(", ") for each in fields.get("author", "").strip("{}").split(" and "))
    issue = f"{fields.get('volume', '')}" + (f"({fields['number']})" if "number" in fields else "")
    venue = [f"{fields.get('journal', fields.get('booktitle', ''))} {issue}".strip()]
    venue += [str(fields.get(name, "")).replace("--", "–") for name in ("pages", "year")]
    pieces = [", ".join(" ".join(reversed(name)) for name in authors), fields["title"]]
    pieces += [", ".join(filter(None, venue)), fields.get("note", "").removesuffix(".")]
    pieces += [f"doi:{fields['doi']}" if "doi" in fields else ""]
    return ". ".join(filter(None, pieces)) + "."


def works(run: Record, address: str = "") -> dict[str, dict[str, Any]]:
    """The BibTeX fields of the paper and of this report, by their keys."""
    key, paper, caveat = run["paper"]["key"], run["paper"]["reference"], record.caveat(run)
    report = {
        "type": "misc",
        "author": f"{{{_OUR_AUTHOR}}}",
        "title": f"retally: report on “{paper['title']}”",
        "year": run.get("year", _FORMAT_1_YEAR),
        "note": f"Version {run['versions']['retally']}, fingerprint {run['fingerprint']}"
        + (f"; {caveat}" if caveat else ""),
    }
    if address:
        report["url"] = f"{address}{key}/{record.PAGE}"
    return {f"{key}-paper": paper, f"retally-{key}-{run['fingerprint']}": report}


def bibtex(entries: Mapping[str, Mapping[str, Any]]) -> str:
    """An entry for each of `works`."""
    return "\n".join(_entry(key, dict(fields)) for key, fields in entries.items())


def add_to_bib(file: Path, entries: Mapping[str, Mapping[str, Any]]) -> None:
    """Append the entries whose keys a `.bib` file lacks. What it holds stays as it is."""
    held = file.read_bytes() if file.exists() else b""
    keys = {key.lower() for key in re.findall(rb"@\w+\s*[{(]\s*([^,\s]+)", held)}
    new = {key: fields for key, fields in entries.items() if key.lower().encode() not in keys}
    with file.open("ab") as bib:
        bib.write(f"{chr(10) * bool(held)}{bibtex(new)}\n".encode() if new else b"")


def _entry(key: str, fields: dict[str, Any]) -> str:
    def value(name: str) -> str:
        text = str(fields[name])
        if name in ("author", "doi", "url"):
            return text
        return f"{{{for_latex(text)}}}" if name == "title" else for_latex(text)

    kind = fields.pop("type")
    if "author" not in fields:
        fields["key"] = fields["title"]  # BibTeX sorts by this when there is no author.
    lines = "".join(f"  {name} = {{{value(name)}}},\n" for name in fields)
    return f"@{kind}{{{key},\n{lines}}}"

"""What a user can tell `load` about a file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

from retally.errors import InputError
from retally.suggest import suggestion


@dataclass(frozen=True)
class Expected:
    """What other options, or the schema, tell about a file before it is opened."""

    names: frozenset[str] = frozenset()
    """Likely column names, in their caseless form."""
    categories: frozenset[str] = frozenset()
    code_page: str = "windows-1252"
    widths: tuple[int, ...] = ()
    """Likely numbers of columns: those of training, with and without the target."""
    documents: bool = False
    """Whether a .txt file is one document rather than a table."""


@dataclass(frozen=True)
class Options:
    """The arguments of `load`, which documents them."""

    target: str | int | None = None
    groups: str | int | None = None
    database: str | int | None = None
    text: str | int | bool | None = None
    sheet: str | int | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header: int | bool | None = None
    missing: Sequence[str] = ()
    categorical: Sequence[str | int] = ()
    numeric: Sequence[str | int] = ()
    drop: Sequence[str | int] = ()
    recode: Sequence[tuple[str | int, str, str]] = ()
    expected: Expected = Expected()

    @classmethod
    def of(cls, **given: Any) -> Self:
        """Check options that may have come from a command line or a parameters cell."""
        known = [each.name for each in fields(cls) if each.name != "expected"]
        given = {name: value for name, value in given.items() if value not in (None, "")}
        for name, value in given.items():
            if name not in known:
                raise InputError(f"There is no reading option {name!r}. {suggestion(name, known)}")
            if name in ("missing", "categorical", "numeric", "drop"):
                given[name] = value if isinstance(value, list | tuple) else [value]
        given["missing"] = [str(word) for word in given.get("missing", ())]
        given["recode"] = _triples(given.get("recode", ()))
        if separator := given.get("separator"):
            given["separator"] = {"tab": "\t", "\\t": "\t", "space": " "}.get(separator, separator)
        return cls(**given)

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"The option decimal is '.' or ',', not {self.decimal!r}.")
        if (mark := self.separator) and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0'):
            raise InputError("The option separator is one ASCII character, 'tab' or 'space'.")
        if self.header is not None and (not isinstance(self.header, int) or self.header < 0):
            raise InputError("The option header is a row number, from 1, or 0 for no header.")
        try:
            "".encode(str(self.encoding or "utf-8"))
        except (LookupError, ValueError):
            raise InputError(
                f"There is no encoding {self.encoding!r}. Try utf-8, utf-16, cp1250 or cp1251."
            ) from None


def _triples(recode: Any) -> list[tuple[str | int, str, str]]:
    try:
        if isinstance(recode, Mapping):
            recode = [(name, *pair) for name, values in recode.items() for pair in values.items()]
        return [(name, str(old), "" if new is None else str(new)) for name, old, new in recode]
    except (AttributeError, TypeError, ValueError):
        raise InputError("The option recode looks like {'sex': {'M': 'male'}}.") from None

"""What a user can tell `load` about a file."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

from retally.errors import InputError
from retally.suggest import suggestion

_LISTS = ("missing", "categorical", "numeric", "drop")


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

    @classmethod
    def of(cls, **given: Any) -> Self:
        """Check options that may have come from a command line or a parameters cell."""
        known = [each.name for each in fields(cls)]
        given = {name: value for name, value in given.items() if value not in (None, "")}
        for name, value in given.items():
            if name not in known:
                raise InputError(f"There is no reading option {name!r}. {suggestion(name, known)}")
            if name in _LISTS and not isinstance(value, list | tuple):
                given[name] = [value]
        if "separator" in given:
            words = {"tab": "\t", "\\t": "\t", "space": " "}
            given["separator"] = words.get(given["separator"], given["separator"])
        return cls(**given)

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"The option decimal is '.' or ',', not {self.decimal!r}.")
        if self.separator and (len(self.separator) != 1 or not self.separator.isascii()):
            raise InputError("The option separator is one ASCII character, 'tab' or 'space'.")
        if self.header is not None and (not isinstance(self.header, int) or self.header < 0):
            raise InputError("The option header is a row number, from 1, or 0 for no header.")
        try:
            codecs.lookup(str(self.encoding or "utf-8"))
        except LookupError:
            raise InputError(
                f"There is no encoding {self.encoding!r}. Try utf-8, utf-16, cp1250 or cp1251."
            ) from None

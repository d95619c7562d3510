"""The record of what `load` read, and of each decision that it took on the way."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from retally.readers.schema import Schema


@dataclass(frozen=True, repr=False, eq=False)
class Account:
    """What was read from a user's files. It holds no id, free text, row or folder."""

    files: pd.DataFrame
    """For each file: its format, its encoding and how many rows it holds."""
    columns: pd.DataFrame
    """For each column: its kind, its use, its gaps and a glimpse of its values."""
    notes: tuple[str, ...]
    """What was set aside, merged or assumed, a sentence each."""
    has_header: bool
    schema: Schema

    def __repr__(self) -> str:
        tables = [each.to_string(index=False) for each in (self.files, self.columns)]
        return "\n\n".join([*tables, "\n".join(self.notes)]).rstrip()


def counted(number: int, noun: str) -> str:
    """'1 row', '1,200 rows'."""
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('s') else 's'}"


def quoted(values: Iterable[object], most: int = 5) -> str:
    """The first few values, each cut short and in quotes, for a message."""
    texts = [values] if isinstance(values, str) else list(map(str, values))
    shown = [repr(text if len(text) <= 40 else text[:37] + "...") for text in texts[:most]]
    return ", ".join(shown) + (", ..." if len(texts) > most else "")

"""What `load` returns."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import pandas as pd
from numpy.typing import NDArray

if TYPE_CHECKING:
    from retally.readers.account import Account
    from retally.readers.schema import Schema


@dataclass(frozen=True, repr=False, eq=False)
class Dataset:
    """Rows, their labels, and what a fair split must know about them."""

    name: str
    X: Any
    """A DataFrame (numbers as float, nominal columns as `category`), or a Series of texts."""
    y: Any = None
    """A Series of labels, or None without a target."""
    groups: pd.Series | None = None
    """Rows that share a value stay on one side of every split."""
    database: pd.Series | None = None
    """Which hospital or file each row came from."""
    is_test: pd.Series | None = None
    """The published split, where there is one."""
    checksums: dict[str, str] = field(default_factory=dict)
    """SHA-256 of each source, by its name."""
    origin: pd.DataFrame | None = None
    """For a user's files: the file and row that each row came from, and its ids."""
    account: "Account | None" = None
    """For a user's files: what was read, and what was left out."""

    @property
    def schema(self) -> "Schema":
        """How the columns were read, for `load_like`. It holds no rows, and can be pickled."""
        from retally.readers.schema import Schema

        return self.account.schema if self.account else Schema.of(self.X)

    def __len__(self) -> int:
        return len(self.X)

    def __repr__(self) -> str:
        features = f", {self.X.shape[1]} features" if self.X.ndim == 2 else ""
        classes = "" if self.y is None else f", {self.y.nunique()} classes"
        return f"<Dataset {self.name}: {len(self):,} rows{features}{classes}>"

    def take(self, rows: NDArray[Any]) -> Self:
        """The rows at these positions, or under this boolean mask."""
        names = ("X", "y", "groups", "database", "is_test", "origin")
        per_row = {name: getattr(self, name) for name in names}
        return replace(self, **{k: v.iloc[rows] for k, v in per_row.items() if v is not None})

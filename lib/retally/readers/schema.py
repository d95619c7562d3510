"""How the training data was read, so that new rows are read the same way."""

from dataclasses import dataclass, field
from typing import Any, Self

from retally.readers.numbers import GAPS

NUMBER, PAIR, CATEGORY, ID, DATE = "number", "two numbers", "category", "id", "date"
TEXT, EMPTY, DROPPED = "free text", "empty", "dropped"
FEATURE, LEFT_OUT = "feature", "left out"


@dataclass
class Field:
    """How one column is read."""

    name: str
    kind: str = ""
    use: str = LEFT_OUT
    """Feature, target, groups, database, text or left out."""
    unit: str = ""
    decimal: str | None = None
    """The decimal mark, if the training data showed it."""
    gaps: frozenset[str] = field(default=GAPS, repr=False)
    missing: tuple[str, ...] = ()
    """The user's further words for a gap."""
    recode: dict[str, str] = field(default_factory=dict)
    spellings: dict[str, str] = field(default_factory=dict)
    """The category that each spelling stands for."""
    exact: bool = False
    """Whether values that differ in case or in zeros are different categories."""


@dataclass(frozen=True)
class Schema:
    """Each column's `Field`, in order. It holds no rows and no ids, and can be pickled."""

    fields: dict[str, Field]
    has_header: bool = True
    formats: tuple[str, ...] = ("text with commas",)
    encoding: str | None = None

    @classmethod
    def of(cls, X: Any) -> Self:
        """The schema of features or texts that came from no user's file."""
        if X.ndim == 1:
            return cls({(name := str(X.name or "text")): Field(name, TEXT, "text")})
        fields = {name: Field(name, NUMBER, FEATURE, decimal=".") for name in map(str, X)}
        for name, column in X.select_dtypes(exclude="number").items():
            own = {word: word for word in map(str, column.astype("category").cat.categories)}
            fields[str(name)] = Field(str(name), CATEGORY, FEATURE, spellings=own)
        return cls(fields)

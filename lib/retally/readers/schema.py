"""How the training data was read, so that new rows are read the same way."""

from dataclasses import dataclass, field
from typing import Any, Literal, Self

from retally.readers.numbers import GAPS

Kind = Literal[
    "", "number", "two numbers", "category", "id", "date", "free text", "empty", "dropped"
]
Use = Literal["feature", "target", "groups", "database", "text", "left out"]


@dataclass
class Field:
    """How one column is read."""

    name: str
    kind: Kind = ""
    use: Use = "left out"
    unit: str = ""
    stated_unit: str = ""
    """The unit in a row below the header, where the cells need have none."""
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
            return cls({(name := str(X.name or "text")): Field(name, "free text", "text")})
        fields = {name: Field(name, "number", "feature", decimal=".") for name in map(str, X)}
        for name, column in X.select_dtypes(exclude="number").items():
            own = {word: word for word in map(str, column.astype("category").cat.categories)}
            fields[str(name)] = Field(str(name), "category", "feature", spellings=own)
        return cls(fields)

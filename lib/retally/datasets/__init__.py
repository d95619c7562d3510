"""The catalogue's data sets, and readers for a user's own."""

from retally.datasets.catalogue import catalogue, load_named
from retally.datasets.dataset import Dataset
from retally.errors import InputError
from retally.suggest import suggestion

__all__ = ["Dataset", "catalogue", "load"]


def load(source: str) -> Dataset:
    """Load a data set by its name in the catalogue."""
    if source not in catalogue():
        raise InputError(f"No data set is called {source!r}. {suggestion(source, catalogue())}")
    return load_named(source)

"""The part of a notebook that tries a paper's method on a user's own data."""

from retally.your_data.study import OwnData

__all__ = ["OwnData"]

"""Help with a name that was probably mistyped."""

from collections.abc import Iterable
from difflib import get_close_matches

_MOST_LISTED = 20


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists them."""
    names = {str(each).casefold(): str(each) for each in known}
    nearest = get_close_matches(name.casefold(), names, n=1)
    if nearest:
        return f"Did you mean {names[nearest[0]]!r}?"
    listed = ", ".join(list(names.values())[:_MOST_LISTED])
    return f"Choose from: {listed}{', ...' if len(names) > _MOST_LISTED else '.'}"

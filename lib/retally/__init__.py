"""Four papers re-run, with a computed verdict for each claim."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from retally.datasets import load

__all__ = ["load"]
__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    # Importing pandas here would make `retally --help` wait for it.
    if name == "load":
        from retally.datasets import load

        return load
    raise AttributeError(f"module 'retally' has no attribute {name!r}")

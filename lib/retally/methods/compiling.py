"""The decorator for compiled loops, with a cache that is never stale and never required."""

import ast
import hashlib
import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile on first use, to run without the GIL. `options` are those of `numba.njit`."""
    if function is None:
        return partial(kernel, **options)
    # numba files compiled code under the function's name and watches only the function's own
    # file, though the code takes in kernels and constants from others.
    function.__qualname__ += "_" + _source_digest(function.__module__)
    try:
        return numba.njit(function, nogil=True, cache=True, **options)
    except RuntimeError:  # no folder is writable, so each process compiles for itself
        return numba.njit(function, nogil=True, **options)


@cache
def _source_digest(module: str) -> str:
    """A hash of a module's source and of all that it imports from its own package."""
    package, modules, digest = module.partition(".")[0] + ".", [module], hashlib.sha256()
    for name in modules:  # grows as imports are found
        source, imports = _read(name)
        digest.update(source)
        modules += [m for m in imports if m.startswith(package) and m not in modules]
    return digest.hexdigest()[:8]


@cache
def _read(module: str) -> tuple[bytes, list[str]]:
    """A module's source, and the modules that its `from` imports reach."""
    source, imports = Path(str(sys.modules[module].__file__)).read_bytes(), []
    for node in ast.parse(source).body:
        if isinstance(node, ast.ImportFrom):
            imports += [str(node.module), *(f"{node.module}.{item.name}" for item in node.names)]
    return source, [name for name in imports if name in sys.modules]

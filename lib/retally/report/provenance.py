"""What a run depended on: code, package versions and hardware."""

import os
import platform
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Any

import psutil

import retally
from retally import paths

_PACKAGES = ("numpy", "scipy", "pandas", "scikit-learn", "numba", "dask", "matplotlib", "papermill")


def versions() -> dict[str, str]:
    """Of Python, retally and the packages that can move a number."""
    own = {"python": platform.python_version(), "retally": retally.__version__}
    return own | {name: version(name) for name in _PACKAGES}


def hardware() -> dict[str, Any]:
    """Enough to put a timing in proportion, and nothing that identifies the machine."""
    return {
        "system": platform.system(),
        "architecture": platform.machine(),
        "cores": os.cpu_count(),
        "memory_gb": round(psutil.virtual_memory().total / 2**30),
    }


def modules_in_use() -> list[str]:
    """The files of retally that this process has imported."""
    modules = (module for name, module in sys.modules.items() if name.split(".")[0] == "retally")
    files = (Path(module.__file__).resolve() for module in modules if module.__file__)
    return sorted(file.relative_to(paths.PACKAGE).as_posix() for file in files)

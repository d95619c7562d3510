"""`retally init`: a working copy of the notebooks and data, outside the installed package."""

import shutil
from pathlib import Path

from retally import paths
from retally.errors import InputError

_COPIED = ("notebooks", "data")


def create_study(folder: Path) -> None:
    """Copy the notebooks and data into `folder`, which must not have them yet."""
    for name in _COPIED:
        if (folder / name).exists():
            raise InputError(f"{folder / name} exists already: choose another folder.")
    for name in _COPIED:
        shutil.copytree(paths.shipped() / name, folder / name, ignore=shutil.ignore_patterns(".*"))

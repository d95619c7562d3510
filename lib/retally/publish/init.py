"""`retally init`: a working copy of the notebooks and data, outside the installed package."""

import shutil
from pathlib import Path

from retally import paths
from retally.errors import InputError

_FOLDERS = ("notebooks", "data")


def copy_compendium(folder: Path) -> None:
    """Copy the notebooks, the data and the start page into `folder`, which must have none yet."""
    for name in *_FOLDERS, paths.START_PAGE:
        if (folder / name).exists():
            raise InputError(f"{folder / name} exists already: choose another folder.")
    for name in _FOLDERS:
        shutil.copytree(paths.shipped() / name, folder / name, ignore=shutil.ignore_patterns(".*"))
    shutil.copyfile(paths.shipped() / paths.START_PAGE, folder / paths.START_PAGE)

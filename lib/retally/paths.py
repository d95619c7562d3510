"""Where the notebooks and the data are: in the study at hand, else with the package."""

import hashlib
import os
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
ROOT_VARIABLE = "RETALLY_ROOT"
EXPORT_VARIABLE = "RETALLY_EXPORT"


def shipped() -> Path:
    """The folder with the package's own `notebooks/` and `data/`, in a wheel or a checkout."""
    bundled = PACKAGE / "bundled"
    return bundled if bundled.is_dir() else PACKAGE.parents[1]


def root() -> Path:
    """The nearest compendium at or above the working folder, else the shipped one."""
    if ROOT_VARIABLE in os.environ:
        return Path(os.environ[ROOT_VARIABLE])
    here = Path.cwd()
    for folder in (here, *here.parents):
        if (folder / "data" / "catalogue.toml").is_file() and (folder / "notebooks").is_dir():
            return folder
    return shipped()


def reports() -> Path:
    """The compendium's reports; for an installed package with no study, those at hand."""
    return (Path.cwd() if root() == PACKAGE / "bundled" else root()) / "reports"


def sha256(path: Path) -> str:
    """The checksum of a file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

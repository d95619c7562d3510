"""Where the notebooks and the data are: in the study at hand, else with the package."""

import hashlib
import os
import tomllib
from pathlib import Path
from typing import Any

from retally.errors import InputError

PACKAGE = Path(__file__).resolve().parent
START_PAGE = "start.ipynb"
ROOT_VARIABLE = "RETALLY_ROOT"
EXPORT_VARIABLE = "RETALLY_EXPORT"
SESSION_VARIABLE = "JPY_SESSION_NAME"
"""Jupyter's server sets this for a kernel that a person works in."""
WHERE_IT_RUNS = frozenset({"n_jobs", "scheduler"})
"""The parameters that can change no result."""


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


def find(path: str) -> str:
    """A path as JupyterLab and a build both read it: from here, or else from the compendium."""
    here, there = Path(path).expanduser(), root() / path
    return str(there) if there.exists() and not here.exists() else path


def paper_folder(key: str) -> Path:
    """Where a paper's reference, claims and printed tables are kept."""
    return root() / "data" / "papers" / key


def table_file(name: str) -> Path:
    """Where a table of the catalogue is kept. The large ones are compressed."""
    compressed = root() / "data" / "tables" / f"{name}.csv.gz"
    return compressed if compressed.is_file() else compressed.with_suffix("")


def read_toml(path: Path) -> dict[str, Any]:
    """A TOML file, or a message that names it and the faulty line."""
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise InputError(f"{path} is damaged: {error}") from None


def catalogue() -> dict[str, dict[str, Any]]:
    """Source, licence, checksum, shape and known defects of each data set."""
    return read_toml(root() / "data" / "catalogue.toml")


def sha256(path: Path) -> str:
    """The checksum of a file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

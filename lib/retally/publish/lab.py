"""`retally lab`: JupyterLab on the start page, with the reports open for reading only."""

from pathlib import Path

from jupyter_server.services.contents.largefilemanager import AsyncLargeFileManager
from jupyterlab.labapp import LabApp

from retally import paths
from retally.errors import InputError
from retally.publish.record import NOTEBOOK


class ReadOnlyReports(AsyncLargeFileManager):
    """JupyterLab saves whatever is open, and adds checkpoints, unless a file is not writable."""

    def is_writable(self, path: str) -> bool:
        file = Path(self.root_dir, path)
        to_read = file.name in (NOTEBOOK, paths.START_PAGE) or paths.reports() in file.parents
        return not to_read and super().is_writable(path)  # type: ignore[no-untyped-call]


def open_lab(port: int | None, browser: bool) -> None:
    """Serve the compendium on loopback until interrupted."""
    root = paths.root()
    if root.is_relative_to(paths.PACKAGE):
        raise InputError("There are no notebooks here: run `retally init DIR`, and work in DIR.")
    options = [
        "--ServerApp.ip=127.0.0.1",
        f"--ServerApp.root_dir={root}",
        f"--ServerApp.contents_manager_class={__name__}.{ReadOnlyReports.__name__}",
    ]
    if (root / paths.START_PAGE).is_file():
        options.append(f"--LabApp.default_url=/lab/tree/{paths.START_PAGE}")
    options += [f"--port={port}"] if port else []
    LabApp.launch_instance(options + ([] if browser else ["--no-browser"]))

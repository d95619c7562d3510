"""Run one notebook with papermill, and tidy the result so that it repeats exactly."""

import logging
import os
import subprocess
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import nbformat
import papermill
import psutil
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError

from retally import paths
from retally.errors import InputError
from retally.publish.notebooks import applicable_cells, notebook_path, tags

_UNGUARDED = {"timing", "provenance"}

# Names are checked before a run, and failures are reported once, by the caller.
logging.getLogger("papermill").setLevel(logging.CRITICAL)


class NotebookError(RuntimeError):
    """A notebook stopped for a reason other than the user's input."""


class Execution:
    """One run of a notebook, whose kernel exports into `folder`."""

    def __init__(self, key: str, parameters: dict[str, Any], folder: Path) -> None:
        self.key, self.parameters, self.folder = key, parameters, folder
        self._kernel: psutil.Process | None = None
        self._stopped = False

    def run(self, before_cell: Callable[[Any, int], None]) -> Any:
        """Execute, calling `before_cell(cell, total)` ahead of each cell; give the notebook."""
        notebook = nbformat.read(notebook_path(self.key), as_version=4)
        if self.parameters.get("data") is not None:
            notebook.cells = list(applicable_cells(notebook.cells, has_own_data=True))
        total = len(notebook.cells) + bool(self.parameters)

        def on_cell_start(cell: Any, cell_index: int) -> None:
            before_cell(cell, total)
            if self._stopped:
                raise NotebookError("stopped")

        try:
            executed = papermill.execute_notebook(
                notebook,
                None,
                self.parameters,
                kernel_name="python3",
                progress_bar=False,
                request_save_on_cell_execute=False,
                autosave_cell_every=0,
                kernel_manager_class=self._manager_class(),
                on_cell_start=on_cell_start,
                record_timing=False,
                coalesce_streams=True,
            )
        except papermill.PapermillExecutionError as error:
            if error.ename == InputError.__name__:
                raise InputError(error.evalue) from None
            raise NotebookError(str(error).strip("\n-")) from None
        except DeadKernelError:
            raise NotebookError("The kernel died, perhaps for lack of memory.") from None
        return self._tidied(executed)

    def stop(self) -> None:
        """End the kernel and its workers, from any thread."""
        self._stopped = True
        with suppress(psutil.NoSuchProcess):
            family = [self._kernel, *self._kernel.children(recursive=True)] if self._kernel else []
            for process in family:
                with suppress(psutil.NoSuchProcess):
                    process.kill()

    def _manager_class(self) -> type[AsyncKernelManager]:
        execution = self
        variables = {
            paths.EXPORT_VARIABLE: str(self.folder),
            paths.ROOT_VARIABLE: str(paths.root()),
        }

        class OwnKernel(AsyncKernelManager):
            async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
                # With no folders to search, "python3" is this interpreter and no user's kernel.
                self.kernel_spec_manager = KernelSpecManager(kernel_dirs=[])
                quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
                await super().start_kernel(**options | quiet, env=os.environ | variables)
                execution._kernel = psutil.Process(getattr(self.provisioner, "pid", -1))

        return OwnKernel

    def _tidied(self, notebook: Any) -> Any:
        notebook.metadata.pop("papermill", None)
        for cell in notebook.cells:
            own = tags(cell)
            if cell.cell_type == "code" and cell.source.strip() and _cut_short(cell):
                raise NotebookError("The notebook ended before its last cell.")
            if "injected-parameters" in own:
                cell.id = "injected-parameters"
            own += ["nbval-ignore-output"] if _UNGUARDED.intersection(own) else []
            cell.metadata = nbformat.from_dict({"tags": own} if own else {})
        if not (self.folder / "run.json").is_file():
            raise NotebookError("The notebook must end with report.finish().")
        return notebook


def _cut_short(cell: Any) -> bool:
    # papermill takes sys.exit(0) for success.
    return cell.execution_count is None or any(o.output_type == "error" for o in cell.outputs)

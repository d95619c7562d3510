"""Run one notebook with papermill, and tidy the result so that it repeats exactly."""

import logging
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError
from tqdm import tqdm

from retally import paths
from retally.errors import InputError
from retally.publish.notebooks import tags

_UNGUARDED = {"timing", "provenance"}


class NotebookError(RuntimeError):
    """A notebook stopped for a reason other than the user's input."""


def execute(
    source: Path, parameters: dict[str, Any], export: Path, verdicts_only: bool = False
) -> Any:
    """Run a notebook whose kernel exports into the folder `export`; give the executed copy.

    `verdicts_only` stops after the last cell that shows the verdicts.
    """
    notebook = nbformat.read(source, as_version=4)
    if verdicts_only:
        shown = [c for c in notebook.cells if c.cell_type == "code" and ".verdicts(" in c.source]
        del notebook.cells[notebook.cells.index((shown or notebook.cells)[-1]) + 1 :]
    layout = "{desc}: cell {n} of {total} |{bar:24}| {elapsed}{postfix}"
    total = len(notebook.cells) + bool(parameters)
    bar = tqdm(desc=source.stem, total=total, bar_format=layout, leave=False, disable=None)

    def on_cell_start(cell: Any, cell_index: int) -> None:
        bar.update()
        if cell.cell_type == "markdown" and cell.source.startswith("## "):
            bar.set_postfix_str(cell.source.splitlines()[0][3:])

    try:
        with bar, _silenced("papermill"), _silenced("asyncio"):
            executed = papermill.execute_notebook(
                notebook,
                None,
                parameters,
                kernel_name="python3",
                progress_bar=False,
                request_save_on_cell_execute=False,
                autosave_cell_every=0,
                kernel_manager_class=_own_kernel(export),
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
    _tidy(executed)
    if verdicts_only and not (export / "claims.csv").is_file():
        raise NotebookError("The notebook must judge every claim before report.verdicts().")
    if not verdicts_only and not (export / "run.json").is_file():
        raise NotebookError("The notebook must end with report.finish().")
    return executed


@contextmanager
def _silenced(name: str) -> Iterator[None]:
    # Names are checked before a run, and failures are reported once, by the caller.
    logger = logging.getLogger(name)
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level)


def _own_kernel(export: Path) -> type[AsyncKernelManager]:
    variables = {k: v for k, v in os.environ.items() if k != paths.SESSION_VARIABLE}
    variables |= {paths.EXPORT_VARIABLE: str(export), paths.ROOT_VARIABLE: str(paths.root())}

    class OwnKernel(AsyncKernelManager):
        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            # With no folders to search, "python3" is this interpreter and no user's kernel.
            self.kernel_spec_manager = KernelSpecManager(kernel_dirs=[])
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            await super().start_kernel(**options | quiet, env=variables)

    return OwnKernel


def _tidy(notebook: Any) -> None:
    notebook.metadata.pop("papermill", None)
    for cell in notebook.cells:
        own = tags(cell)
        if cell.cell_type == "code" and cell.source.strip() and _cut_short(cell):
            raise NotebookError("The notebook ended before its last cell.")
        if "injected-parameters" in own:
            cell.id = "injected-parameters"
        own += ["nbval-ignore-output"] if _UNGUARDED.intersection(own) else []
        cell.metadata = nbformat.from_dict({"tags": own} if own else {})


def _cut_short(cell: Any) -> bool:
    # papermill takes sys.exit(0) for success.
    return cell.execution_count is None or any(o.output_type == "error" for o in cell.outputs)

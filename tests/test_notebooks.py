"""The notebooks in a live kernel, used as people use them in JupyterLab."""

import os
import time

import papermill
import pytest
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager

from retally import paths
from retally.evidence.papers import read_paper
from retally.publish.notebooks import chosen_keys, notebook_path, read_cells, saved_parameters, tags

NOTEBOOKS = [notebook_path(key, own) for own in (False, True) for key in chosen_keys((), own)]
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda p: "/".join(p.parts[-2:]))


class Kernel:
    def __init__(self, folder, variables):
        self.manager = KernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
        self.manager.start_kernel(cwd=folder, env=os.environ | variables)
        self.client = self.manager.client()
        self.client.start_channels()
        self.client.wait_for_ready(120)

    def run(self, source, on_output=lambda: None):
        """The text of all that a cell shows, an error included."""
        shown = []

        def collect(message):
            kind, content = message["msg_type"], message["content"]
            if kind == "error":
                shown.append(f"ERROR {content['ename']}: {content['evalue']}")
            elif kind in ("stream", "display_data", "execute_result"):
                shown.append(content.get("text") or content["data"]["text/plain"])
                on_output()

        self.client.execute_interactive(source, output_hook=collect, timeout=600)
        return "\n".join(shown)


@pytest.fixture
def start_kernel():
    started = []

    def start(folder, **variables):
        started.append(Kernel(folder, variables))
        return started[-1]

    yield start
    for kernel in started:
        kernel.client.stop_channels()
        kernel.manager.shutdown_kernel()


def code_cells(path):
    return [cell for cell in read_cells(path) if cell["cell_type"] == "code"]


def quick(first_cell, seed=0, n_jobs=1):
    return f"{first_cell}\nprofile, n_jobs, seed = 'quick', {n_jobs}, {seed}"


@each_notebook
def test_cells_repeat_in_any_order_and_none_outlives_its_parameters(path, start_kernel):
    first, *cells = code_cells(path)
    kernel, sources = start_kernel(path.parent), [cell["source"] for cell in cells]
    kernel.run(quick(first["source"], n_jobs=2))  # so that every task must travel to a worker
    shown = [kernel.run(source) for source in sources]
    assert [text for text in shown if "ERROR" in text or "Incomplete" in text] == []

    start = next(n for n, source in enumerate(sources) if "Report(" in source)
    for n in reversed(range(start + 1, len(cells))):
        again = kernel.run(sources[n])
        assert "ERROR" not in again, sources[n]
        assert again == shown[n] or "timing" in tags(cells[n]), sources[n]

    kernel.run(quick(first["source"], seed=1))
    assert "seed changed after the report began" in kernel.run("report.verdicts()")
    assert "The parameters have changed" in kernel.run(sources[start])
    for source, text in zip(sources, shown, strict=True):
        if "Contradicted." in text and " to " in text and "report.printed" not in source:
            assert "ERROR NameError" in kernel.run(source), source


@each_notebook
def test_papermill_sees_each_parameter(path):
    assert papermill.inspect_notebook(str(path)).keys() == saved_parameters(path).keys()


@pytest.mark.parametrize("key", chosen_keys())
def test_the_first_cell_holds_the_replications_parameters(key):
    saved = saved_parameters(notebook_path(key))
    assert read_paper(key).parameters == {n: saved[n] for n in saved.keys() - paths.WHERE_IT_RUNS}


def test_an_edited_parameter_never_yields_a_stale_verdict(study, start_kernel):
    first, setup, experiment, _, last, _ = (c["source"] for c in code_cells(study.notebook))
    kernel, edited = start_kernel(study.folder), quick(first).replace("trees = 20", "trees = 1")
    judge = 'report.judge("headline", corrected(scores["forest"]))'
    for source in quick(first), setup:
        kernel.run(source)
    assert "Incomplete, with 2 still to judge" in kernel.run("report.verdicts()")
    kernel.run(experiment)
    assert "Contradicted" in kernel.run(judge)

    # Changed, used for a result, and changed back.
    for source in edited, "scores = scores - trees", quick(first):
        kernel.run(source)
    assert "InputError: trees changed" in kernel.run(judge)

    kernel.run(edited)
    assert "trees is 1 where the replication has 20" in kernel.run(setup)
    assert "NameError: name 'scores'" in kernel.run(judge)
    assert kernel.run("len(report.earlier['scores'])") == "5"
    assert kernel.run("report.verdicts()").count("not run yet") == 2
    kernel.run(experiment)
    assert "Incomplete" not in kernel.run(last)

    # The same parameters again cost no result.
    kernel.run(edited)
    kernel.run(setup)
    assert "ERROR" not in kernel.run(judge)


def test_a_slip_typed_in_the_first_cell_is_named_until_it_is_mended(study, start_kernel):
    first, setup = (cell["source"] for cell in code_cells(study.notebook)[:2])
    kernel = start_kernel(study.folder)
    for slip, message in {
        "tres = 5": "no parameter 'tres'. Did you mean 'trees'?",
        "depth = 0": "no parameter 'depth'",
        "data = 'ward.csv'": "notebooks/your-data",
    }.items():
        kernel.run(f"{first}\n{slip}")
        assert message in kernel.run(setup)
        assert message in kernel.run(setup)
    kernel.run(first)
    assert "ERROR" not in kernel.run(setup)


def test_an_interrupt_on_all_cores_leaves_a_working_kernel(study, start_kernel):
    first, setup, experiment = (cell["source"] for cell in code_cells(study.notebook)[:3])
    kernel = start_kernel(study.folder, **{paths.SESSION_VARIABLE: "forests.ipynb"})
    kernel.run(f"{first}\nprofile = 'quick'")
    kernel.run(setup)
    kernel.run("import time\nfrom retally.evidence.parallel import parallel_map")
    assert "0 of 4 naps" in kernel.run("parallel_map(time.sleep, [0] * 4, 'naps')")
    once = iter([lambda: (time.sleep(1), kernel.manager.interrupt_kernel())])
    ended = kernel.run("parallel_map(time.sleep, [300] * 4)", lambda: next(once, list)())
    assert "ERROR KeyboardInterrupt" in ended
    shown = kernel.run(experiment)
    assert "ERROR" not in shown
    assert "0 of 5 folds: iris" in shown

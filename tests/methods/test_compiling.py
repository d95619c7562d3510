import os
import shutil
import subprocess
import sys

import pytest

from retally import paths

KERNEL = """
from retally.methods.compiling import kernel
from toy.middle import step

@kernel
def outer(x):
    return step(x)
"""
MIDDLE = """
from retally.methods.compiling import kernel
from toy.constants import STEP

@kernel
def step(x):
    return x + STEP
"""


def run(script, folder, **variables):
    environment = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"} | variables
    command = [sys.executable, "-B", "-c", script]
    return subprocess.check_output(command, cwd=folder, env=environment, text=True).split()


def test_the_cache_is_used_until_a_file_that_a_kernel_draws_on_changes(tmp_path):
    (toy := tmp_path / "toy").mkdir()
    files = {"__init__": "", "top": KERNEL, "middle": MIDDLE, "constants": "STEP = 1"}
    for name, text in files.items():
        (toy / f"{name}.py").write_text(text)
    script = "from toy.top import outer; print(outer(0), len(outer.stats.cache_hits))"
    assert run(script, tmp_path) == ["1", "0"]
    assert run(script, tmp_path) == ["1", "1"]
    (toy / "constants.py").write_text("STEP = 2")
    assert run(script, tmp_path) == ["2", "0"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows finds its cache without HOME")
def test_methods_import_and_run_where_no_folder_is_writable(tmp_path):
    copy = shutil.copytree(
        paths.PACKAGE, tmp_path / "retally", ignore=shutil.ignore_patterns("__pycache__")
    )
    # A file in a folder's place stops even root, which permissions do not.
    for package in list(copy.rglob("__init__.py")):
        (package.parent / "__pycache__").touch()
    home = str(copy / "__pycache__")
    script = """
from retally.methods import discovery, dynamic, pairwise, som, text
from retally.methods.dynamic.neighbours import _search
X = [[0.0], [1.0], [8.0], [9.0]]
model = dynamic.DynamicIntegrationClassifier().fit(X, list("aabb"))
print(*model.predict([[0.5], [8.5]]), len(_search.signatures), _search.stats.cache_path)
"""
    assert run(script, tmp_path, HOME=home, XDG_CACHE_HOME=home) == ["a", "b", "1", "None"]


def test_no_kernel_bypasses_the_decorator():
    files = (paths.PACKAGE / "methods").rglob("*.py")
    assert [f.name for f in files if "cache=True" in f.read_text("utf-8")] == ["compiling.py"]

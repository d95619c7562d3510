import ast
import subprocess
import sys

import pytest

from retally import paths

LAYERS = ["cli", "publish", "your_data", "report", "evidence", "readers", "datasets"]
FORBIDDEN = {layer: {"methods", *LAYERS[:depth]} for depth, layer in enumerate(LAYERS)}
FORBIDDEN |= {"methods": set(LAYERS), "__init__": {"methods", *LAYERS[:-1]}, "__main__": set()}
# `load` calls the readers, but imports them only once it is given a file: see the last test.
FORBIDDEN["datasets"].remove("readers")


def imported_parts(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from ((prefix + alias.name).split(".") for alias in node.names)


def test_imports_run_one_way_and_use_nothing_private_of_scikit_learn():
    files = list(paths.PACKAGE.rglob("*.py"))
    assert len(files) > 30
    for file in files:
        layer = file.relative_to(paths.PACKAGE).parts[0].removesuffix(".py")
        for package, *rest in imported_parts(file):
            if package == "retally" and rest and rest[:2] != ["methods", "shared"]:
                assert rest[0] not in FORBIDDEN.get(layer, {"methods", *LAYERS}), file
            assert package != "sklearn" or not any(name.startswith("_") for name in rest), file


@pytest.mark.parametrize(
    ("modules", "unwanted"),
    [
        (
            "retally.cli, retally.publish.verify, retally.publish.diff, retally.publish.cite",
            "numpy pandas",
        ),
        ("retally.methods.shared", "numba sklearn"),
        ("retally.datasets; retally.load('pima')", "retally.readers"),
        (
            ", ".join(f"retally.methods.{m}" for m in ("pairwise", "text", "dynamic", "discovery")),
            "IPython matplotlib distributed",
        ),
    ],
)
def test_what_need_not_be_loaded_is_not(modules, unwanted):
    script = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not set(unwanted.split()) & set(loaded)

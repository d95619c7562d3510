"""Cross-validation on Dask clusters that the tests start on loopback, sound and broken."""

import os
import subprocess
import sys
import time

import pandas as pd
import pytest
from distributed import LocalCluster
from sklearn.ensemble import RandomForestClassifier

from retally import load
from retally.errors import InputError
from retally.evidence import cluster
from retally.evidence.folds import make_folds
from retally.evidence.parallel import parallel_map, use_workers
from retally.evidence.scoring import evaluate
from retally.methods.baselines import encoded


@pytest.fixture
def start():
    started = []

    def start(n_workers, **options):
        loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
        sizes = {"n_workers": n_workers, "threads_per_worker": 1}
        started.append(LocalCluster(**sizes, **loopback, **options))
        return started[-1]

    yield start
    use_workers(1)
    for each in started:
        each.close()


def failed_build(study, address):
    before, began = study.snapshot(), time.monotonic()
    result = study.run("build", "--quick", "--scheduler", address)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1), result.stderr
    assert (study.snapshot(), time.monotonic() - began < 120) == (before, True)
    return result.stderr


def test_one_worker_does_the_work_and_gives_the_same_scores(start):
    glass, models = load("glass"), {"forest": encoded(RandomForestClassifier(5))}
    local = evaluate(models, glass, make_folds(glass, 4))
    use_workers(1, start(1).scheduler_address)
    pd.testing.assert_frame_equal(evaluate(models, glass, make_folds(glass, 4)), local)
    assert os.getpid() not in parallel_map(lambda _: os.getpid(), range(3))
    with pytest.raises(ZeroDivisionError):
        parallel_map(lambda n: 1 / n, [1, 0])


def test_a_task_that_kills_worker_after_worker_fails_the_build(start, study):
    study.add_cell("import os, retally.evidence.parallel as p; p.parallel_map(os._exit, [1])")
    address = start(1, scheduler_kwargs={"allowed_failures": 1}).scheduler_address
    assert "A task killed 2 workers" in failed_build(study, address)


def test_a_worker_without_retally_fails_the_build(start, study):
    address = start(0).scheduler_address
    code = "import sys; sys.modules['retally'] = None; import dask.__main__ as d; d.main()"
    options = ["--no-nanny", "--no-dashboard", "--host", "127.0.0.1"]
    options += ["--dashboard-address", "127.0.0.1:0"]
    worker = subprocess.Popen([sys.executable, "-c", code, "worker", address, *options])
    try:
        assert "cannot import retally" in failed_build(study, address)
    finally:
        worker.kill()
        worker.wait()


def test_a_cluster_that_has_or_keeps_no_worker_is_given_up(start, monkeypatch):
    monkeypatch.setattr(cluster, "PATIENCE_SECONDS", 1)
    with pytest.raises(InputError, match="has had no worker"):
        use_workers(1, start(0).scheduler_address)
    shrinking = start(1, processes=False, protocol="tcp")
    use_workers(1, shrinking.scheduler_address)
    shrinking.scale(0)
    with pytest.raises(InputError, match="has had no worker"):
        parallel_map(time.sleep, [0.5] * 60)

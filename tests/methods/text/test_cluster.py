import json
import os
import subprocess
import sys
import time
from functools import partial
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import LinearSVC

from retally.methods.text import CentroidClassifier, CosineKNNClassifier, text_pipeline
from retally.methods.text.cluster import DistributedCorpus, connect, on_disk, slices

CLASSIFIERS = [
    CentroidClassifier(),
    MultinomialNB(alpha=0.3),
    CosineKNNClassifier(4),
    CosineKNNClassifier(7, "similarity"),
]


def corpus(seed, n):
    """Short texts from few words, with labels at random: ties and near ties abound."""
    rng = np.random.default_rng(seed)
    words = ["café", "cafe\u0301", "мир", "北京", *(f"w{i}" for i in range(12))]
    texts = [
        " ".join(rng.choice(words, rng.integers(5))) + f" only{seed}{i}" * (i % 7 == 0)
        for i in range(n)
    ]
    return texts, np.sort(rng.choice(["a", "b", "c"], n, p=[0.2, 0.3, 0.5]))


TEXTS, LABELS = corpus(1, 240)
QUERIES, _ = corpus(2, 150)


def serial(classifier):
    return text_pipeline(classifier).fit(TEXTS, LABELS)


@pytest.fixture(scope="module")
def client():
    with connect(n_workers=2) as client:
        yield client


@pytest.mark.parametrize("edges", [[0, 240], [0, 120, 240], [0, 0, 1, 3, 3, 170, 240]])
def test_any_partitioning_gives_the_serial_model(client, edges):
    readers = [
        partial(SimpleNamespace, X=TEXTS[a:b], y=LABELS[a:b].tolist()) for a, b in pairwise(edges)
    ]
    train = DistributedCorpus(client, readers)
    test = DistributedCorpus(
        client, [*slices([], n_partitions=1), *slices(QUERIES, n_partitions=2)]
    )
    for classifier in CLASSIFIERS:
        model, expected = train.fit(classifier), serial(classifier)
        np.testing.assert_array_equal(model.predict(test), expected.predict(QUERIES))
        for learnt in ("centroids_", "feature_log_prob_", "class_log_prior_"):
            if hasattr(expected[-1], learnt):
                ours = getattr(model.fitted[0].result(), learnt)
                np.testing.assert_array_equal(ours, getattr(expected[-1], learnt))


def test_the_local_cluster_listens_on_loopback_only(client):
    workers = [psutil.Process(pid) for pid in client.run(os.getpid).values()]
    listening = [
        connection.laddr.ip
        for process in (psutil.Process(), *workers)
        for connection in process.net_connections()
        if connection.status == psutil.CONN_LISTEN
    ]
    assert set(listening) == {"127.0.0.1"}


def test_mistakes_are_reported_on_the_client(client):
    unlabelled = DistributedCorpus(client, slices(TEXTS, n_partitions=2))
    with pytest.raises(ValueError, match="needs labels"):
        unlabelled.fit(CosineKNNClassifier())
    with pytest.raises(ValueError, match="not LinearSVC"):
        unlabelled.fit(LinearSVC())
    with pytest.raises(ValueError, match="2 texts but 1 labels"):
        DistributedCorpus(client, [lambda: (["ab", "cd"], ["x"])]).fit(MultinomialNB())
    with pytest.raises(ValueError, match="a function for each partition"):
        DistributedCorpus(client, TEXTS)
    other = DistributedCorpus(client, slices(TEXTS, LABELS, n_partitions=1), "scikit-learn")
    with pytest.raises(ValueError, match="reads scikit-learn tokens"):
        other.fit(MultinomialNB()).predict(unlabelled)


def test_workers_killed_while_fitting_and_while_predicting(client, tmp_path):
    def fatal_once(reader, marker):
        if not marker.exists():
            marker.touch()
            psutil.Process().kill()
        return reader()

    def with_fatal_end(readers, marker):
        return DistributedCorpus(client, [*readers[:-1], partial(fatal_once, readers[-1], marker)])

    train = with_fatal_end(slices(TEXTS, LABELS, n_partitions=6), tmp_path / "fit")
    models = [train.fit(classifier) for classifier in CLASSIFIERS]
    test = with_fatal_end(slices(QUERIES, n_partitions=3), tmp_path / "predict")
    for classifier, model in zip(CLASSIFIERS, models, strict=True):
        np.testing.assert_array_equal(model.predict(test), serial(classifier).predict(QUERIES))
    assert {path.name for path in tmp_path.iterdir()} == {"fit", "predict"}


def test_a_scheduler_and_workers_started_as_commands(tmp_path):
    def start(*arguments):
        local = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
        command = [sys.executable, "-m", "dask", *arguments, *local, "--scheduler-file", contact]
        return subprocess.Popen(command, stderr=subprocess.DEVNULL, cwd=tmp_path)

    contact = tmp_path / "scheduler.json"
    processes = [start("scheduler", "--port", "0")]
    processes += [start("worker", "--no-nanny", "--nthreads", "2") for _ in range(2)]
    try:
        deadline = time.monotonic() + 120
        while not (contact.exists() and contact.stat().st_size) and time.monotonic() < deadline:
            time.sleep(0.1)
        with connect(json.loads(contact.read_text())["address"]) as client:
            client.wait_for_workers(2, timeout=120)
            train = DistributedCorpus(
                client, on_disk(slices(TEXTS, LABELS, n_partitions=4), tmp_path)
            )
            test = DistributedCorpus(client, slices(QUERIES, n_partitions=2))
            models = [train.fit(classifier) for classifier in CLASSIFIERS]
            [holders] = client.who_has(models[-1].fitted[:1]).values()
            victim = client.run(os.getpid)[holders[0]]
            # For good, with its share of every model.
            next(process for process in processes if process.pid == victim).kill()
            for classifier, model in zip(CLASSIFIERS, models, strict=True):
                expected = serial(classifier).predict(QUERIES)
                np.testing.assert_array_equal(model.predict(test), expected)
        assert processes[0].poll() is None
    finally:
        for process in processes:
            process.kill()
            process.wait()

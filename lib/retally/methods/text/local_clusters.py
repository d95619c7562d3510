"""Clusters of several sizes on this machine, and one job for them and for a single process."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

from distributed import Client

from retally.methods.text.cluster import DistributedCorpus, connect, on_disk, slices
from retally.methods.text.knn import CosineKNNClassifier
from retally.methods.text.pipeline import text_pipeline


@dataclass(frozen=True)
class LocalClusters:
    """Running clusters, and the seconds that each took to get ready, by number of workers."""

    folder: Path
    clients: dict[int, Client] = field(default_factory=dict)
    start_seconds: dict[int, float] = field(default_factory=dict)

    def job(
        self, classifier: Any, texts: list[str], labels: Any, n_train: int, workers: int
    ) -> Callable[[], Any]:
        """Save the texts, a partition for each worker; 0 workers means this process.

        The function returned reads them, trains on the first `n_train` and classifies the rest.
        """
        n = max(workers, 1)
        train = on_disk(slices(texts[:n_train], labels[:n_train], n_partitions=n), self.folder)
        test = on_disk(slices(texts[n_train:], n_partitions=n), self.folder)

        def in_this_process() -> Any:
            return text_pipeline(classifier).fit(*train[0]()).predict(test[0]()[0])

        def on_cluster() -> Any:
            known, new = (DistributedCorpus(self.clients[workers], each) for each in (train, test))
            return known.fit(classifier).predict(new)

        return on_cluster if workers else in_this_process


@contextmanager
def local_clusters(worker_counts: Iterable[int]) -> Iterator[LocalClusters]:
    """Start a cluster of each size. They and their files end with the `with` block."""
    with TemporaryDirectory() as folder, ExitStack() as stack:
        clusters = LocalClusters(Path(folder))
        for n in worker_counts:
            start = perf_counter()
            clusters.clients[n] = stack.enter_context(connect(n_workers=n, quiet=True))
            # A first job makes the workers load the compiled code.
            texts = ["late goal", "new chip"] * 250
            clusters.job(CosineKNNClassifier(), texts, texts, 400, n)()
            clusters.start_seconds[n] = perf_counter() - start
        yield clusters

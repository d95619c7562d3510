import io
import logging

from retally.methods.text import CentroidClassifier
from retally.methods.text.local_clusters import local_clusters


def test_a_job_labels_the_rest_here_and_on_a_cluster_and_nothing_is_left_behind(monkeypatch):
    # Under pytest, Dask installs no handler of its own.
    logger, log = logging.getLogger("distributed"), io.StringIO()
    monkeypatch.setattr(logger, "handlers", [logging.StreamHandler(log)])
    texts = ["late goal", "new chip", "goal saved", "a chip", "what a goal"]
    labels = ["sport", "tech", "sport", "unseen", "unseen"]
    with local_clusters([1]) as clusters:
        for workers in 0, 1:
            job = clusters.job(CentroidClassifier(), texts, labels, 3, workers)
            assert job().tolist() == ["tech", "sport"]
        logger.warning("while it runs")
    logger.warning("afterwards")
    assert "while it runs" not in log.getvalue()
    assert "afterwards" in log.getvalue()
    assert clusters.clients[1].status == "closed"
    assert not clusters.folder.exists()

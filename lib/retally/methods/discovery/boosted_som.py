"""Stage 2: label an unlabelled table with an ensemble of self-organising maps."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import pdist, squareform
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.metrics import silhouette_score

from retally.methods.columns import AcceptsTables, TableEncoder, read_table
from retally.methods.shared import Floats, Integers, generator
from retally.methods.som import KohonenMap, fit_map, nearest

# A map that only guesses must have an error of 1/2, and so no say. It is unsure of every row,
# but disagrees on only half of them.
ERROR_PER_LOSS = {"uncertainty": 0.5, "disagreement": 1.0, "uniform": 0.0}
WEIGHTINGS = tuple(ERROR_PER_LOSS)
STEPS_PER_UNIT = 100
SILHOUETTE_ROWS = 1000


@dataclass(frozen=True)
class Round:
    """One map, the cluster of each of its units, and its say in the vote."""

    som: KohonenMap
    unit_clusters: Integers
    say: float = 1.0

    def memberships(self, rows: Floats, n_clusters: int) -> Floats:
        """(rows, clusters), in proportion to 1 / the distance to the cluster's nearest unit."""
        closeness = np.zeros((len(rows), n_clusters))
        for cluster in np.unique(self.unit_clusters):
            units = self.som.weights[self.unit_clusters == cluster]
            closeness[:, cluster] = 1 / (nearest(rows, units)[1] + 1e-12)
        return np.asarray(closeness / closeness.sum(axis=1, keepdims=True))


class BoostedSOM(AcceptsTables, ClusterMixin, BaseEstimator):
    """Cluster with a series of Kohonen maps, each shown more of the rows that were hard so far.

    A round draws rows by their weights w, trains a map, and groups its units into clusters,
    which are matched to those of the earlier rounds. Without labels no row is "wrong", so its
    loss q says how hard it was. Then ``e = sum(w q) / 2`` and ``b = (1 - e) / e``; each weight
    grows by ``b ** q``, and the round's memberships h count ``ln b`` times in the vote.
    Numbers are standardised, categories are one-hot, and gaps are allowed.

    Parameters
    ----------
    n_clusters : int, optional
        By default, the number from 2 to `max_clusters` with the best silhouette on the first map.
    n_rounds : int
    weighting : {"uncertainty", "disagreement", "uniform"}
        The loss q: ``1 - max h + min h``; or whether the round and the vote so far disagree on
        the row, with e not halved; or none, which is bagging.
    shape : (int, int)
        The grid of each map.
    max_clusters : int
    random_state : int, optional

    Attributes
    ----------
    labels_ : ndarray
        Clusters are numbered from 0, the largest first.
    n_clusters_ : int
    silhouettes_ : dict
        The silhouette of each number of clusters tried, on at most 1,000 rows.
    rounds_ : list of Round

    References
    ----------
    Cheah, Karthigasoo and Manickam (2005), ICEIS, section 2.2. Boosting by uncertainty is an idea
    of Frossyniotis, Likas and Stafylopatis (2004), Pattern Recognition Letters 25, 641-654.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> X, _ = make_blobs(300, centers=[[0, 0], [0, 9], [9, 9]], random_state=0)
    >>> np.bincount(BoostedSOM(random_state=0).fit(X).labels_)
    array([100, 100, 100])
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        n_rounds: int = 10,
        weighting: str = "uncertainty",
        shape: tuple[int, int] = (7, 7),
        max_clusters: int = 8,
        random_state: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_rounds = n_rounds
        self.weighting = weighting
        self.shape = shape
        self.max_clusters = max_clusters
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train the maps. `y` is never looked at."""
        read_table(self, X, reset=True)
        self._check_parameters()
        self.encoder_ = TableEncoder().fit(X)
        rows = self.encoder_.matrix(X)
        rng = generator(self.random_state)
        weights = np.full(len(rows), 1 / len(rows))
        som, hits = self._train_map(rows, weights, rng)
        self.silhouettes_ = {} if self.n_clusters else self._silhouettes(som, hits, rows, rng)
        k = self.n_clusters or max(self.silhouettes_, key=self.silhouettes_.__getitem__, default=1)
        vote = np.zeros((len(rows), k))
        rounds: list[Round] = []
        for _ in range(self.n_rounds):
            if rounds:
                som, hits = self._train_map(rows, weights, rng)
            current = Round(som, _group_units(som, hits, k))
            memberships = current.memberships(rows, k)
            agreement = np.zeros((k, k))
            np.add.at(agreement, (memberships.argmax(axis=1), vote.argmax(axis=1)), 1)
            renamed = linear_sum_assignment(agreement, maximize=True)[1]
            memberships = memberships[:, np.argsort(renamed)]
            loss = self._loss(memberships, vote if rounds else memberships)
            # The floor keeps a round that nobody disputes, such as the first, from deciding alone.
            error = np.clip((weights * loss).sum() * ERROR_PER_LOSS[self.weighting], 0.05, 0.499)
            odds = (1 - error) / error
            rounds.append(Round(som, renamed[current.unit_clusters], float(np.log(odds))))
            vote += rounds[-1].say * memberships
            weights = weights * odds**loss
            weights /= weights.sum()
        sizes = np.bincount(vote.argmax(axis=1), minlength=k)
        rank = np.argsort(np.argsort(-sizes, kind="stable"))
        self.rounds_ = [replace(r, unit_clusters=rank[r.unit_clusters]) for r in rounds]
        self.labels_ = rank[vote.argmax(axis=1)]
        self.n_clusters_ = int(np.count_nonzero(sizes))
        return self

    def predict(self, X: Any) -> Integers:
        """The cluster that the rounds' vote gives each row."""
        read_table(self, X, reset=False)
        rows = self.encoder_.matrix(X)
        k = 1 + max(int(r.unit_clusters.max()) for r in self.rounds_)
        vote = np.zeros((len(rows), k))
        for each in self.rounds_:
            vote += each.say * each.memberships(rows, k)
        return np.asarray(vote[:, : self.n_clusters_].argmax(axis=1))

    def _check_parameters(self) -> None:
        units = self.shape[0] * self.shape[1]
        if self.weighting not in WEIGHTINGS:
            raise ValueError(f"weighting must be one of {WEIGHTINGS}, not {self.weighting!r}.")
        if self.n_rounds < 1:
            raise ValueError(f"n_rounds must be at least 1, not {self.n_rounds}.")
        if units < 2 or (self.n_clusters is not None and not 1 <= self.n_clusters <= units):
            raise ValueError(
                f"A map of shape {self.shape} cannot give n_clusters={self.n_clusters}: "
                "it needs a unit for each cluster, and at least two."
            )

    def _train_map(
        self, rows: Floats, weights: Floats, rng: np.random.Generator
    ) -> tuple[KohonenMap, Integers]:
        """A map of one resample, and how many of its rows each unit wins."""
        units = self.shape[0] * self.shape[1]
        sample = rows[rng.choice(len(rows), min(len(rows), STEPS_PER_UNIT * units), p=weights)]
        som = fit_map(sample, self.shape, STEPS_PER_UNIT * units, rng)
        return som, np.bincount(som.winners(sample), minlength=units)

    def _silhouettes(
        self, som: KohonenMap, hits: Integers, rows: Floats, rng: np.random.Generator
    ) -> dict[int, float]:
        sample = rows[rng.permutation(len(rows))[:SILHOUETTE_ROWS]]
        distances, winners = squareform(pdist(sample)), som.winners(sample)
        scores = {}
        for k in range(2, self.max_clusters + 1):
            labels = _group_units(som, hits, k)[winners]
            if 1 < len(np.unique(labels)) < len(sample):
                scores[k] = round(silhouette_score(distances, labels, metric="precomputed"), 10)
        return scores

    def _loss(self, memberships: Floats, vote: Floats) -> Floats:
        if self.weighting == "uncertainty":
            return np.asarray(1 - memberships.max(axis=1) + memberships.min(axis=1))
        disputed = memberships.argmax(axis=1) != vote.argmax(axis=1)
        return np.asarray(disputed * float(self.weighting == "disagreement"))


def _group_units(som: KohonenMap, hits: Integers, k: int) -> Integers:
    """Ward's clusters of the units, refined by k-means with each unit weighed by its rows."""
    clusters = fcluster(linkage(som.weights, "ward"), k, "maxclust") - 1
    for _ in range(50):
        mass = (clusters == np.unique(clusters)[:, None]) * (hits + 1e-6)
        centres = np.einsum("cu,uf->cf", mass, som.weights) / mass.sum(axis=1, keepdims=True)
        clusters, before = nearest(som.weights, centres)[0], clusters
        if (clusters == before).all():
            break
    return np.asarray(clusters)

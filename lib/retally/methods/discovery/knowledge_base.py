"""Stage 6: a bagged ensemble of four kinds of network that learns the filtered rules."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from retally.methods.discovery.rules import RuleSet, checked_codes
from retally.methods.discovery.training_sets import Intervals, Scales, TrainingSet
from retally.methods.mlp import Networks
from retally.methods.shared import Flags, Floats, Singles, generator, stratified_bootstrap

KINDS = ("mlp", "feedforward", "modular", "rbf")
BATCH, FEWEST_EPOCHS, ROWS_AT_ONCE = 128, 20, 8192
# Least steps, learning rate and weight decay. A few rules need less training, and more restraint.
TRAINING = {
    "cases": (1500, 0.01, 1e-4),
    "examples": (1500, 0.03, 1e-4),
    "rules": (300, 0.01, 1e-2),
}


@dataclass(frozen=True)
class RadialBasis:
    """The hidden layer of an RBF network: Gaussian units whose outputs have a constant sum."""

    centres: Floats
    variance: float

    @classmethod
    def drawn(cls, training: TrainingSet, n_units: int, rng: np.random.Generator) -> Self:
        """Centre the units on rows with few gaps, taking about as many from each class."""
        appeal = (training.measured.mean(axis=1) + 0.01) ** 8 if training.inputs.size else 1.0
        chance = np.ones(len(training.labels)) * appeal
        chance /= np.bincount(training.labels, chance)[training.labels]
        rows = rng.choice(len(chance), min(n_units, len(chance)), False, chance / chance.sum())
        centres = training.inputs[rows]
        return cls(centres, 0.12 * float(centres.var(axis=0).sum()) + 1e-9)

    def activations(self, inputs: Floats, measured: Flags) -> Singles:
        """(rows, units), from distances over the measured inputs."""
        # A row's own squared length is the same for every unit, and so cancels.
        factors = np.hstack([self.centres, -0.5 * self.centres**2]).T / self.variance
        outputs = np.empty((len(inputs), len(self.centres)), dtype=np.float32)
        for start in range(0, len(inputs), 1024):
            rows = slice(start, start + 1024)
            exponents = np.hstack([inputs[rows], measured[rows]]) @ factors
            outputs[rows] = 4 * softmax(exponents, axis=1)
        # Denormal numbers would slow the training down.
        outputs[outputs < 1e-10] = 0
        return outputs


class NeuralKnowledgeBase(BaseEstimator):
    """Networks that learn a rule set, each from a bootstrap sample, and answer by their average.

    The kinds are a multilayer perceptron; a generalised feedforward network, whose inputs also
    skip to the outputs; a modular network, whose two branches see half the columns each and meet
    at the outputs; and a radial basis function network. They never see a label, only rules.

    Parameters
    ----------
    lessons : {"cases", "examples", "rules"}
        As in the paper, the last two need nothing but the rules. With "rules" each is one training
        row; with "examples" it is many, whose other columns are random or missing. "cases" is
        ours: the rules answer the training cases, and the networks learn those answers from copies
        of the cases with inputs hidden at random.
    kinds : tuple of str
        Any of "mlp", "feedforward", "modular" and "rbf".
    n_each : int
        Networks of each kind.
    bagging : bool
        If false, every network sees every training row.
    hidden : int, optional
        Hidden units; an RBF network has twice as many. By default 4 a class, from 16 to 128.
    random_state : int, optional
    n_jobs : int, optional
        Threads. The result does not depend on it.
    steps : int, optional
        About the least training, in batches of 128 rows. By default 1,500, or 300 for "rules".

    Attributes
    ----------
    kinds_ : ndarray
        The kind of each member.

    References
    ----------
    Cheah, Karthigasoo and Manickam (2005), ICEIS, section 2.6.

    Examples
    --------
    >>> from retally import load
    >>> from retally.methods.discovery import RoughSetClassifier
    >>> iris = load("iris")
    >>> rules = RoughSetClassifier(random_state=0).fit(iris.X, iris.y).rule_set_
    >>> knowledge = NeuralKnowledgeBase(lessons="rules", random_state=0).fit(rules)
    >>> knowledge.predict([[np.nan, np.nan, 1.4, np.nan]]).tolist()
    ['setosa']
    """

    def __init__(
        self,
        lessons: str = "cases",
        kinds: tuple[str, ...] = KINDS,
        n_each: int = 2,
        bagging: bool = True,
        hidden: int | None = None,
        random_state: int | None = None,
        n_jobs: int | None = None,
        steps: int | None = None,
    ) -> None:
        self.lessons = lessons
        self.kinds = kinds
        self.n_each = n_each
        self.bagging = bagging
        self.hidden = hidden
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.steps = steps

    def fit(self, rules: RuleSet, X: Any = None) -> Self:
        """Learn the rules. For "cases", `X` holds the cases, gaps and all."""
        if self.lessons not in TRAINING:
            raise ValueError(f"lessons must be one of {tuple(TRAINING)}, not {self.lessons!r}.")
        if not self.kinds or not set(self.kinds) <= set(KINDS) or self.n_each < 1:
            raise ValueError(f"Expected n_each >= 1 and a tuple of kinds from {KINDS}.")
        rng = generator(self.random_state)
        self.columns_, self.classes_ = rules.columns, rules.classes
        training = self._prepare(rules, X, rng)
        hidden = self.hidden or int(np.clip(4 * len(self.classes_), 16, 128))
        self.kinds_ = np.repeat([kind for kind in KINDS if kind in self.kinds], self.n_each)
        weights = np.array([self._bag(training, rng) for _ in self.kinds_])
        layered = self.kinds_ != "rbf"
        self.layered_ = None
        if layered.any():
            masks = np.array([self._mask(kind, hidden, rng) for kind in self.kinds_[layered]])
            skip = self.kinds_[layered] == "feedforward"
            networks = self._networks(masks, rng, hidden=hidden, skip=skip)
            self.layered_ = self._train(networks, training.inputs, training, weights[layered])
        self.radial_ = []
        for bag in weights[~layered]:
            basis = RadialBasis.drawn(training, 2 * hidden, rng)
            # Only the output layer learns, and it can take longer steps and less restraint.
            output = self._networks(np.ones((1, len(basis.centres))), rng, hidden=0, skip=True)
            output.rate, output.decay = 3 * output.rate, output.decay / 10
            activations = basis.activations(training.inputs, training.measured)
            self.radial_.append((basis, self._train(output, activations, training, bag)))
        return self

    def member_probabilities(self, X: Any) -> Floats:
        """(members, rows, classes). Columns are in the training order."""
        check_is_fitted(self)
        return self._members(checked_codes(self.columns_, X))

    def predict_proba(self, X: Any) -> Floats:
        """The members' mean probabilities."""
        check_is_fitted(self)
        return self.answer(checked_codes(self.columns_, X))

    def answer(self, codes: Floats) -> Floats:
        """`predict_proba` for rows that are already coded."""
        parts = np.array_split(codes, math.ceil(len(codes) / ROWS_AT_ONCE))
        mean = np.vstack([self._members(part).mean(axis=0) for part in parts])
        return np.asarray(mean / mean.sum(axis=1, keepdims=True))

    def predict(self, X: Any) -> NDArray[Any]:
        """The most probable class."""
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def _members(self, codes: Floats) -> Floats:
        inputs, measured = self.encoding_.encode(codes)
        members = [self.layered_.predict_proba(inputs)] if self.layered_ else []
        for basis, output in self.radial_:
            members.append(output.predict_proba(basis.activations(inputs, measured)))
        return np.concatenate(members).astype(float)

    def _prepare(self, rules: RuleSet, X: Any, rng: np.random.Generator) -> TrainingSet:
        self.encoding_: Intervals | Scales
        if self.lessons == "rules":
            self.encoding_ = Intervals.of(rules)
            return self.encoding_.training_set(rules)
        if self.lessons == "examples":
            self.encoding_ = Intervals.of(rules)
            return self.encoding_.examples(rules, rng)
        if X is None:
            raise ValueError('lessons="cases" needs the cases: call fit(rules, X).')
        self.encoding_ = Scales.of(rules)
        return self.encoding_.training_set(rules, checked_codes(rules.columns, X), rng)

    def _bag(self, training: TrainingSet, rng: np.random.Generator) -> Floats:
        """The rows' weights in one bootstrap sample, drawn by class so that none is lost."""
        if not self.bagging:
            return training.weights
        _, first, source = np.unique(training.source, return_index=True, return_inverse=True)
        drawn = stratified_bootstrap(training.labels[first], rng)
        draws = np.bincount(drawn, minlength=len(first))
        return np.asarray(training.weights * draws[source])

    def _mask(self, kind: str, hidden: int, rng: np.random.Generator) -> Flags:
        """(inputs, hidden): which connections exist."""
        mentioned, column = np.unique(self.encoding_.column, return_inverse=True)
        if kind != "modular":
            return np.ones((len(column), hidden), dtype=bool)
        branch = rng.permutation(len(mentioned))[column] % 2
        return np.asarray(branch[:, None] == np.arange(hidden) % 2)

    def _networks(self, masks: Any, rng: np.random.Generator, **layout: Any) -> Networks:
        return Networks(
            masks,
            len(self.classes_),
            optimiser="adam",
            rate=TRAINING[self.lessons][1],
            decay=TRAINING[self.lessons][2],
            batch_size=BATCH,
            seed=int(rng.integers(2**31)),
            n_jobs=self.n_jobs,
            **layout,
        )

    def _train(
        self, networks: Networks, X: Any, training: TrainingSet, weights: Floats
    ) -> Networks:
        """Two thirds of the epochs at the full rate, and the rest at a fifth of it."""
        steps = self.steps or TRAINING[self.lessons][0]
        third = max(FEWEST_EPOCHS, steps // math.ceil(len(X) / BATCH)) // 3
        networks.train(X, training.labels, 2 * third, weights)
        networks.rate /= 5
        return networks.train(X, training.labels, third, weights)

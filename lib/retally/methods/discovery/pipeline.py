"""The six stages in one estimator."""

from collections.abc import Mapping
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from retally.errors import InputError
from retally.methods.columns import AcceptsTables, read_labels, read_table
from retally.methods.discovery.bagged_rules import BaggedRoughSetClassifier
from retally.methods.discovery.boosted_som import BoostedSOM
from retally.methods.discovery.explanation import bearing_rules
from retally.methods.discovery.fill import MeanModeFill, as_frame
from retally.methods.discovery.filtering import RuleFilter
from retally.methods.discovery.knowledge_base import NeuralKnowledgeBase
from retally.methods.discovery.rough_set import RoughSetClassifier
from retally.methods.shared import Floats
from retally.suggest import suggestion

SKIP = "passthrough"


class DiscoveryPipeline(AcceptsTables, ClassifierMixin, BaseEstimator):
    """Fill, cluster, discretise, induce rules, filter them, and train networks on what is left.

    With labels, clustering is skipped. Without, the classes are the clusters. A query may lack any
    of its inputs. The defaults add two things to the paper: rules are pooled from bootstrap
    samples, and the networks learn them through cases with gaps. `as_published` adds neither.

    Parameters
    ----------
    fill : transformer, optional
        Stage 1. `MeanModeFill` by default.
    clusterer : estimator with `fit_predict`, optional
        Stage 2. `BoostedSOM` by default.
    discretizer : Discretizer, optional
        Stage 3. By default the inducer's own, which is Boolean reasoning.
    inducer : classifier with `rule_set_`, optional
        Stage 4. `BaggedRoughSetClassifier` by default.
    rule_filter : RuleFilter or "passthrough", optional
        Stage 5. By default the threshold is the mean quality.
    learner : NeuralKnowledgeBase or "passthrough", optional
        Stage 6. With "passthrough" the rules answer by voting.
    random_state, n_jobs : int, optional
        Given to every stage that has none of its own.

    Attributes
    ----------
    labels_ : ndarray
        The class or cluster of each training row.
    rules_ : DataFrame
        The filtered rules, best first.
    rule_set_ : RuleSet
        The same, with `to_csv`.
    fill_, clusterer_, inducer_, rule_filter_, learner_
        The fitted stages; None for one that was skipped.

    References
    ----------
    Cheah, Karthigasoo and Manickam (2005), "Using ensemble and learning techniques towards
    extending the knowledge discovery pipeline", ICEIS, 408-411.

    Examples
    --------
    >>> from retally import load
    >>> data = load("breast-cancer")
    >>> pipeline = DiscoveryPipeline(random_state=0).fit(data.X, data.y)
    >>> probabilities, rules = pipeline.ask({"cell_size": 8, "bare_nuclei": 10})
    >>> probabilities.idxmax(), rules.status[0]
    ('malignant', 'fires')
    """

    classes_: NDArray[Any]

    def __init__(
        self,
        fill: Any = None,
        clusterer: Any = None,
        discretizer: Any = None,
        inducer: Any = None,
        rule_filter: Any = None,
        learner: Any = None,
        random_state: int | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.fill = fill
        self.clusterer = clusterer
        self.discretizer = discretizer
        self.inducer = inducer
        self.rule_filter = rule_filter
        self.learner = learner
        self.random_state = random_state
        self.n_jobs = n_jobs

    @classmethod
    def as_published(cls, **changes: Any) -> Self:
        """The paper's stages: one set of cuts, and networks that see nothing but the rules."""
        inducer = RoughSetClassifier(reducer="frequent")
        pipeline = cls(inducer=inducer, learner=NeuralKnowledgeBase("examples"))
        pipeline.set_params(**changes)
        return pipeline

    def fit(self, X: Any, y: Any = None) -> Self:
        """Run the stages. Nothing but `X` is used when there is no `y`."""
        cases = as_frame(read_table(self, X, reset=True), self.columns_)
        self.fill_ = self._stage(self.fill, MeanModeFill())
        complete = self.fill_.fit_transform(cases)
        if complete.shape[1] != cases.shape[1]:
            raise InputError(
                f"The fill stage turned {cases.shape[1]} columns into {complete.shape[1]}, but "
                "must keep them. An imputer needs keep_empty_features=True and add_indicator=False."
            )
        table = as_frame(self.columns_.codes(complete), self.columns_)
        source = getattr(self.fill_, "source_rows_", np.arange(len(table)))
        if y is None:
            self.clusterer_ = self._stage(self.clusterer, BoostedSOM())
            labels = np.asarray(self.clusterer_.fit_predict(table))
        else:
            self.clusterer_ = None
            positions = read_labels(self, cases, y)
            labels = self.classes_[positions[source]]
        self.labels_ = labels[np.unique(source, return_index=True)[1]]
        self.inducer_ = self._stage(self.inducer, BaggedRoughSetClassifier())
        if self.discretizer is not None:
            self.inducer_.set_params(discretizer=clone(self.discretizer))
        self.rule_set_ = self.inducer_.fit(table, labels).rule_set_
        self.classes_ = self.rule_set_.classes
        self.rule_filter_ = self.learner_ = None
        if self.rule_filter != SKIP:
            self.rule_filter_ = self._stage(self.rule_filter, RuleFilter())
            self.rule_set_ = self.rule_filter_.fit(self.inducer_, table, labels).rule_set_
        if self.learner != SKIP:
            self.learner_ = self._stage(self.learner, NeuralKnowledgeBase())
            self.learner_.fit(self.rule_set_, cases)
        return self

    @property
    def rules_(self) -> pd.DataFrame:
        """The filtered rules, best first."""
        check_is_fitted(self)
        rules: pd.DataFrame = (self.rule_filter_ or self.inducer_).rules_
        return rules

    def predict_proba(self, X: Any) -> Floats:
        """Class probabilities. Gaps and unseen categories count as unknown; nothing is filled."""
        codes = read_table(self, X, reset=False)
        if self.learner_ is None:
            return np.asarray(self.rule_set_.shares(self.rule_set_.votes(codes)))
        return np.asarray(self.learner_.answer(codes))

    def predict(self, X: Any) -> NDArray[Any]:
        """The most probable class."""
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def explain(self, X: Any, max_rules: int = 3) -> pd.DataFrame:
        """The best rules for and against each row's answer, up to `max_rules` on each side.

        `row` is a position in `X`. A rule either "fires" or is "open": what the row gives agrees
        with it, and `needs` names the missing inputs that would settle it.
        """
        answers = self.predict_proba(X).argmax(axis=1)
        return bearing_rules(self.rule_set_, self.columns_.codes(X), answers, max_rules)

    def ask(self, known: Mapping[Any, Any], max_rules: int = 3) -> tuple[pd.Series, pd.DataFrame]:
        """Answer one query, given by the inputs that are known: probabilities, and rules."""
        check_is_fitted(self)
        names, known = self.columns_.names, {str(name): value for name, value in known.items()}
        for name, value in known.items():
            if name not in names:
                raise InputError(f"There is no column {name!r}. {suggestion(name, names)}")
            categories = self.columns_.categories[names.index(name)]
            if pd.isna(value):
                continue
            if categories is None and not isinstance(value, Real):
                raise InputError(f"Column {name!r} takes a number, not {value!r}.")
            if categories is not None and value not in categories:
                hint = suggestion(str(value), list(map(str, categories)))
                raise InputError(f"Column {name!r} has no category {value!r}. {hint}")
        query = pd.DataFrame([[known.get(name) for name in names]])
        if hasattr(self, "feature_names_in_"):
            query.columns = pd.Index(names)
        probabilities = pd.Series(self.predict_proba(query)[0], self.classes_, name="probability")
        return probabilities, self.explain(query, max_rules).drop(columns="row")

    def _stage(self, given: Any, default: Any) -> Any:
        stage = clone(default if given is None else given)
        for name, value in stage.get_params().items():
            if value is None and (shared := name.rpartition("__")[2]) in ("random_state", "n_jobs"):
                stage.set_params(**{name: getattr(self, shared)})
        return stage

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        return tags

"""Dynamic integration over several databases that may overlap and disagree."""

from collections.abc import Mapping
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from retally.methods.columns import AcceptsTables, read_labels, read_table
from retally.methods.dynamic import conflicts, sources
from retally.methods.dynamic.integration import (
    DynamicIntegrationClassifier,
    Explanation,
    best_learners,
    select,
    vote_weights,
)
from retally.methods.dynamic.intersection import Records, coverage
from retally.methods.dynamic.matching import match_objects
from retally.methods.dynamic.pool import Pool, TunesLearners, take
from retally.methods.dynamic.regions import Candidates
from retally.methods.dynamic.resolution import Opinions, resolve
from retally.methods.shared import Flags, Floats, Integers


class MultiDatabaseClassifier(TunesLearners, AcceptsTables, ClassifierMixin, BaseEstimator):
    """Find the conflicts between databases, resolve them, and learn from what is left.

    Each database gets its own learners and performance matrix. A *data conflict* is a shared
    object with different labels. A *competence conflict* is an object on which two databases
    that cover it have no best learner in common. Those definitions follow the paper; the
    remedy is our reconstruction. Labels are settled, a database's contradicted rows are set
    aside in regions where the evidence shows it to be wrong, and one competence map is made from
    the rest, each object counted once. Where nothing tells who is right, both sides stay. Exact
    copies of a database are ignored.

    Parameters
    ----------
    estimators, n_neighbors, strategy, weights, metric, cv, n_jobs, random_state
        As in `DynamicIntegrationClassifier`, for each database and for the final model.
    trusted : a database's name, optional
        Whose labels win a dispute.

    Attributes
    ----------
    disputes_ : DataFrame
        One row an object with a disputed label: its id, its label in each database, the
        `kept_label`, what it was `settled_by`, and its `rows`.
    conflicts_ : DataFrame
        One row an object in conflict: its `kind`, `rows` and `labels` in each database, the
        `kept_label`, each database's `best_learners` and `answers`, and `changes_answer`.
    intersection_ : DataFrame
        Every object in the intersection, with or without a conflict.
    regions_, set_aside_ : DataFrame
        Where databases disagree and what each side says, and the rows that were set aside there.
    key_ : str or None
        The column of `ids` by which objects were matched.
    objects_, kept_, distrusted_ : ndarray of shape (rows,)
        Each row's object, whether it trains the final model, and whether a region set it aside.
    databases_ : dict
        Each database's own `DynamicIntegrationClassifier`.
    model_ : DynamicIntegrationClassifier
        The final model.

    References
    ----------
    Puuronen, Terziyan and Logvinovsky. Mining several databases with an ensemble of classifiers.

    Examples
    --------
    >>> from retally import load
    >>> iris = load("iris")
    >>> X = {"north": iris.X[:100], "south": iris.X[50:]}
    >>> y = {"north": iris.y[:100], "south": iris.y[50:].copy()}
    >>> y["south"].loc[60] = "virginica"
    >>> MultiDatabaseClassifier(trusted="north").fit(X, y).disputes_.iloc[0].tolist()
    ['versicolor', 'virginica', 'versicolor', 'trusted', 'north: 60; south: 60']
    """

    def __init__(
        self,
        estimators: Any = None,
        n_neighbors: int = 15,
        strategy: str = "selection",
        weights: str = "distance",
        metric: str = "heom",
        cv: Any = "auto",
        n_jobs: int | None = None,
        random_state: Any = None,
        trusted: Any = None,
    ) -> None:
        self.estimators = estimators
        self.n_neighbors = n_neighbors
        self.strategy = strategy
        self.weights = weights
        self.metric = metric
        self.cv = cv
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.trusted = trusted

    def fit(
        self,
        X: Any,
        y: Any,
        database: Any = None,
        key: Any = None,
        groups: Any = None,
        ids: Any = None,
    ) -> Self:
        """Learn from stacked rows, or from dicts of tables and of labels by database name.

        `database` names each row's database and `key` its object. Rows that share a value of
        `groups` are held out together. Each of the three is one value a row, or the name of a
        column, which is then no feature. `ids` is a DataFrame of columns that might be a key;
        `shared_objects` says how rows are matched. The tables name a row by its key if that is
        a column, and otherwise by the index of `X`.
        """
        self.ordered_columns_ = True
        if isinstance(X, Mapping) and not issparse(X):
            if database is not None:
                raise ValueError("A dict of tables names the databases, so leave out database")
            X, y, database, self.ordered_columns_ = sources.stack(X, y)
        key_name = key if isinstance(key, str) else getattr(key, "name", None)
        key_is_column = isinstance(key, str)
        X, per_row = sources.split_off(X, database=database, key=key, groups=groups)
        database, key, groups = per_row
        codes = read_table(self, X, reset=True)
        labels = read_labels(self, codes, y)
        X = X if isinstance(X, pd.DataFrame) else codes
        database = np.zeros(len(codes), dtype=int) if database is None else database
        ids = None if ids is None else pd.DataFrame(ids)
        check_consistent_length(codes, database, key, groups, ids)

        members, twins = sources.distinct_databases(database, codes, labels, key)
        rows = np.concatenate(list(members.values()))
        source = np.repeat(np.arange(len(members)), [len(own) for own in members.values()])
        record = np.empty(len(codes), dtype=np.intp)
        record[rows] = np.arange(len(rows))
        trusted = sources.trusted_source(self.trusted, database, source[record[twins]])
        table, keys, ids, groups = (sources.rows_of(part, rows) for part in (X, key, ids, groups))
        objects, self.key_ = match_objects(table, source, keys, ids)
        records = Records(source, objects, labels[rows])
        together = sources.held_out_together(objects, groups)
        table = sources.completed(table, records)
        y = self.classes_[records.labels]
        self.databases_ = {
            name: self._integrate(take(X, own), y[source == s], together[source == s])
            for s, (name, own) in enumerate(members.items())
        }

        index = X.index.to_numpy() if isinstance(X, pd.DataFrame) else np.arange(len(X))
        learners = list(next(iter(self.databases_.values())).estimators_)
        row_names = keys if key_is_column else index[rows]
        named_by = sources.naming_id(keys, key_name, ids, self.key_)
        names = conflicts.Names(list(members), learners, self.classes_, row_names, named_by)
        firsts = np.unique(records.objects, return_index=True)[1]
        points = self.columns_.codes(take(table, firsts))
        covers = coverage(
            points, self.columns_.nominal, records.holds, self.n_neighbors, self.n_jobs
        )
        opinions = self._opinions(take(table, firsts), records, covers)
        extrapolate = partial(self._extrapolate, table, y)
        candidates = Candidates(points, self.columns_)
        resolution = resolve(records, opinions, candidates, extrapolate, trusted)
        kept = resolution.kept
        if len(members) == 1:
            (self.model_,) = self.databases_.values()
        else:
            self.model_ = self._integrate(take(table, kept), y[kept], together[kept])

        self.intersection_ = conflicts.intersection_table(records, opinions)
        self.conflicts_ = conflicts.conflict_table(
            self.intersection_, records, opinions, resolution, names
        )
        self.disputes_ = conflicts.dispute_table(records, resolution, names)
        self.regions_ = conflicts.region_table(records, resolution, names)
        self.set_aside_ = conflicts.set_aside_table(records, resolution, names)
        self.objects_ = records.objects[record[twins]]
        self.distrusted_ = resolution.distrusted[record[twins]]
        self.training_rows_ = rows[kept]
        self.kept_ = np.isin(np.arange(len(codes)), self.training_rows_)
        self.optional_columns_ = np.any([np.isnan(codes[m]).all(0) for m in members.values()], 0)
        return self

    @property
    def estimators_(self) -> dict[str, Any]:
        """The final model's fitted learners, by name."""
        return dict(self.model_.estimators_)

    def predict(self, X: Any) -> Any:
        """The class of each query. A DataFrame's columns are matched by name."""
        queries = self._aligned(X)
        return self.model_.predict(queries)

    def predict_proba(self, X: Any) -> Floats:
        """Probabilities as in `DynamicIntegrationClassifier`; 0 for a class that lost all rows."""
        queries = self._aligned(X)
        shares = np.zeros((len(queries), len(self.classes_)))
        shares[:, np.isin(self.classes_, self.model_.classes_)] = self.model_.predict_proba(queries)
        return shares

    def explain(self, X: Any) -> Explanation:
        """The final model's explanation; neighbours are positions in the rows given to `fit`."""
        queries = self._aligned(X)
        why: Explanation = self.model_.explain(queries)
        why.neighbours[:] = self.training_rows_[why.neighbours]
        return why

    def _integrate(self, X: Any, y: Any, groups: Integers) -> DynamicIntegrationClassifier:
        settings = self.get_params(deep=False)
        del settings["trusted"]
        return DynamicIntegrationClassifier(**settings).fit(X, y, groups)

    def _extrapolate(self, X: Any, y: Any, train: Flags, test: Flags) -> Integers:
        classes, labels = np.unique(y[train], return_inverse=True)
        answers = Pool(self, take(X, train), labels, classes).answers(take(X, test))
        return np.asarray(np.searchsorted(self.classes_, classes)[answers])

    def _opinions(self, objects: Any, records: Records, covers: Flags) -> Opinions:
        """Ask each database about each object, as if it had never seen that object."""
        everyone, parts = np.arange(len(objects)), []
        for s, model in enumerate(self.databases_.values()):
            own = records.objects[records.source == s]
            errors = model.local_errors(objects, apart=(everyone, own))
            answers = np.zeros(errors.shape, dtype=np.intp)
            if (others := ~records.holds[s]).any():
                answers[others] = model.pool_.answers(take(objects, others))
            answers[own] = model.held_out_
            answers = np.asarray(np.searchsorted(self.classes_, model.classes_))[answers]
            answer = answers[everyone, select(errors, model.global_errors_)]
            weights = vote_weights(errors, model.global_errors_, "voting")
            parts.append((answers, weights, best_learners(errors), answer))
        return Opinions(covers, *map(np.array, zip(*parts, strict=True)))

    def _aligned(self, X: Any) -> Any:
        check_is_fitted(self)
        if isinstance(X, pd.DataFrame) and hasattr(self, "feature_names_in_"):
            needed = self.feature_names_in_[~self.optional_columns_]
            if missing := [name for name in needed if name not in X]:
                raise ValueError(f"X lacks columns that every database has: {missing}")
            X = X.reindex(columns=self.feature_names_in_)
        elif not self.ordered_columns_ and not isinstance(X, pd.DataFrame):
            raise ValueError("The databases' columns differ, so X must be a DataFrame with names")
        codes = read_table(self, X, reset=False)
        return X if isinstance(X, pd.DataFrame) or self.columns_.nominal.any() else codes

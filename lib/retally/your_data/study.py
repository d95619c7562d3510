"""What a notebook calls to read a user's data, compare methods on it and predict new rows."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from retally import paths
from retally.datasets import Dataset, load_like
from retally.errors import InputError
from retally.readers.account import Account, counted, quoted
from retally.report import tables
from retally.report.parameters import Allowed, optional
from retally.report.report import Report
from retally.your_data import splits
from retally.your_data.comparison import BALANCED, Leaderboard, fitted

DATA_PARAMETERS = {
    "data": Allowed(
        "a data set's name, a path or a list of paths", lambda v: type(v) in (str, list)
    ),
    "target": optional("a column's name or position", str, int),
    "predict": optional("a path", str),
    "groups": optional("a column's name or position", str, int),
    "load_options": optional("a dict of options for retally.load", dict),
}
_MOST_SHOWN = 40
_SHARED_OPTIONS = ("encoding", "decimal", "separator")


class Study:
    """Reads the parameters `data` and `predict`, and shows what was read.

    Parameters
    ----------
    report : Report
        Its parameters name the files, the target and the options for `load`.
    text : bool
        Whether the notebook works on a corpus rather than on a table.
    needs_target : bool
        False if the method can find classes of its own.

    Attributes
    ----------
    data : Dataset
        The rows that can be learnt from.
    new : Dataset or None
        The rows to predict.
    plan : CrossValidation
        After `compare`: the rows that it used (`plan.data`) and their folds (`plan.folds`).
    """

    def __init__(self, report: Report, *, text: bool = False, needs_target: bool = True) -> None:
        self.report = report
        given = report.parameters
        self.seed: int = given["seed"]
        options = {"target": given["target"], "groups": given["groups"], "text": text}
        options |= given["load_options"] or {}
        for_new = options.pop("predict", None) or {}
        read = report.load(_found(given["data"]), **options)
        _check_suits(read, text, needs_target)
        self.new: Dataset | None = None
        if given["predict"] is not None:
            # Read now, so that a slip in this file is reported before the long part.
            shared = {name: options[name] for name in _SHARED_OPTIONS if name in options}
            self.new = load_like(_found(given["predict"]), read, **shared | for_new)
            report.checksums |= self.new.checksums

        self.data, notes = (read, []) if read.y is None else splits.without_rare_classes(read)
        if rare := splits.rare_categories(self.data.X):
            self.data = splits.pooled(self.data, rare)
            self.new = splits.pooled(self.new, rare) if self.new else None
            notes.append(
                f"Only the {splits.MOST_CATEGORIES} most common categories of {quoted(rare)} are "
                f"kept; the rest count as one, {splits.OTHER!r}."
            )
        self._show_reading(read, notes + _giveaways(self.data) + _absent_classes(self.data))
        self._recommended: tuple[str, Any] | None = None

    def _show_reading(self, read: Dataset, notes: list[str]) -> None:
        X = read.X
        size = counted(len(X), "text" if X.ndim == 1 else "row")
        if X.ndim == 2:
            nominal = X.select_dtypes("category").shape[1]
            size += (
                f" with {counted(X.shape[1], 'feature')} ({X.shape[1] - nominal:,} numeric, "
                f"{nominal:,} categorical) and {counted(int(X.isna().sum().sum()), 'gap')}"
            )
        classes = "no target" if read.y is None else counted(read.y.nunique(), "class")
        target = "" if read.y is None else f" in {read.y.name!r}"
        self.report.say(f"{size}; {classes}{target}.", lead=f"Read from {read.name}:")
        account = read.account
        notes = [*(account.notes if account else ()), *notes]
        if notes:
            caption = "What was set aside, merged or assumed. Check each."
            self._long_table("notes", pd.DataFrame({"note": notes}), caption)
        if account:
            self.report.table("files", account.files, "The files, and how each was read.")
            self._show_columns(account)
        if read.y is not None:
            sizes = read.y.value_counts().sort_index().sort_values(ascending=False, kind="stable")
            table = pd.DataFrame({"rows": sizes, "share": sizes / len(read)}).rename_axis("class")
            self._long_table("classes", table, "The classes, the largest first.")

    def _show_columns(self, account: Account) -> None:
        table = account.columns
        # However wide the table, the reader must see the target and what was left out.
        if len(table) > _MOST_SHOWN:
            table = table.sort_values("use", key=lambda use: use == "feature", kind="stable")
        caption = "The columns. Ids, dates, free text and empty columns are not used as features."
        self._long_table("columns", table, caption)

    def _long_table(self, name: str, table: pd.DataFrame, caption: str) -> None:
        if len(table) > _MOST_SHOWN:
            caption += f" The first {_MOST_SHOWN} of {len(table):,}; the CSV file has them all."
        self.report.table(name, table, caption, shown=table.head(_MOST_SHOWN))

    def compare(
        self, methods: Mapping[str, Any], baselines: Mapping[str, Any], most_rows: int = 20_000
    ) -> Leaderboard | None:
        """Cross-validate on shared folds, and say which to use. `methods` starts with the paper's.

        Larger data are sampled down to `most_rows`, or to a tenth of it in a quick run.
        """
        report = self.report
        if self.data.y is None:
            report.say("Without a target there is nothing to score, so no comparison is made.")
            return None
        self.plan = plan = splits.plan(self.data, self._scaled(most_rows), report.quick, self.seed)
        times = "" if plan.repeats == 1 else f", repeated {plan.repeats} times"
        report.say(
            f"Every model is trained and tested on the same {plan.n_splits} folds of "
            f"{len(plan.data):,} rows{times}. {' '.join(plan.notes)}"
        )
        result = Leaderboard.run(methods, baselines, plan)
        method, (choice, reason) = result.methods[0], result.advice()
        report.say(
            f"{reason} This holds for these data, and is no verdict on the paper.",
            lead=f"Use {choice}." if choice else "Use none of them yet.",
        )
        report.scores("own-data", result.scores[result.metric])
        why = ", as the classes differ much in size" if result.metric == BALANCED else ""
        caption = (
            f"Scores on held-out rows, with 95% intervals. The difference is from {method}, in "
            f"{result.metric}{why}. Balanced accuracy weighs every class alike."
        )
        report.table("comparison", result.table(), caption, shown=result.shown())
        report.figure(
            "comparison",
            result.figure(),
            "Each model's score, with its 95% interval. The dashed line is the majority class's.",
            alt=f"Each model's {result.metric}, with intervals.",
        )
        recall = result.recall[[method, result.rival]].rename_axis("class")
        self._long_table("recall", recall, "The share of each class's rows that is found.")
        self._recommended = (choice, baselines[choice]) if choice and choice in baselines else None
        return result

    def _scaled(self, most_rows: int) -> int:
        return most_rows // 10 if self.report.quick else most_rows

    def fit(self, model: Any, most_rows: int = 100_000) -> Any:
        """A copy of `model` trained on all rows, or on a sample if they exceed `most_rows`."""
        limit = splits.affordable_rows(self.data, self._scaled(most_rows))
        training = splits.sample(self.data, limit, self.seed)
        if len(training) < len(self.data):
            self.report.say(
                f"To save time, the final model learns from a random {len(training):,} of "
                f"the {len(self.data):,} rows."
            )
        return fitted(model, training, self.seed)

    def predict(self, model: Any, explain: Callable[[Any], Any]) -> pd.DataFrame | None:
        """Predict the rows of the parameter `predict`, if set, with a model from `fit`.

        `explain(X)` gives a text for each row, or a DataFrame of several such columns.
        """
        if self.new is None:
            self.report.say("To label new rows, give their file as the parameter predict.")
            return None
        X, account = self.new.X, self.new.account
        assert account and self.new.origin is not None
        own = {"prediction": model.predict(X)}
        for label, column in zip(model.classes_, model.predict_proba(X).T, strict=True):
            own[f"probability of {label}"] = column
        reasons = explain(X)
        if not isinstance(reasons, pd.DataFrame):
            reasons = pd.DataFrame({"explanation": list(reasons)})
        if len(reasons) != len(X):
            raise ValueError(f"explain gave {len(reasons)} explanations for {len(X)} rows.")
        parts = [self.new.origin, pd.DataFrame(own), reasons.reset_index(drop=True)]
        if self._recommended:
            name, baseline = self._recommended
            # Its cost is known to be bearable on the rows of the comparison, not on more.
            labels = fitted(baseline, self.plan.data, self.seed).predict(X)
            parts.append(pd.DataFrame({f"prediction of {name}": labels}))
        table = pd.concat(parts, axis=1)

        where = 'predictions.to_csv("predictions.csv", index=False) saves them'
        if self.report.export_folder:
            tables.write_csv(table, self.report.export_folder / "predictions.csv")
            where = "They are in predictions.csv"
        self.report.say(
            f"Predicted {counted(len(X), 'row')} of {self.new.name} "
            f"(read as {account.files['encoding'].iloc[0] or account.files['format'].iloc[0]}). "
            f"{where}, with each class's probability. {' '.join(account.notes)}"
        )
        place = self.new.origin.drop(columns="source file", errors="ignore").iloc[:, :2]
        shown = pd.concat([place, parts[1]["prediction"], parts[2]], axis=1).head(8)
        self.report.table("first-predictions", shown, "The first predictions.")
        return table


def _found(source: Any) -> Any:
    if isinstance(source, list):
        return [_found(each) for each in source]
    is_path = isinstance(source, str) and source and source not in paths.catalogue()
    return paths.find(source) if is_path else source


def _check_suits(data: Dataset, text: bool, needs_target: bool) -> None:
    if (data.X.ndim == 1) != text:
        found, other = ("a table", "another") if text else ("a corpus of texts", "the text")
        raise InputError(f"{data.name} is {found}, which is for {other} notebook.")
    if data.y is None and needs_target:
        assert data.account
        if data.account.files["format"].iloc[0] == "folder of texts":
            raise InputError(f"{data.name} needs a subfolder of texts for each class.")
        names = quoted(data.account.columns["column"], most=20)
        choices = f"one of {names}" if data.account.has_header else "0 is the first, -1 the last"
        raise InputError(f"Give the target, the column of {data.name} with the classes: {choices}.")


def _absent_classes(data: Dataset) -> list[str]:
    """Notes on databases that may code their labels in another way than the rest."""
    if data.y is None or data.database is None:
        return []
    classes = set(data.y.unique())
    return [
        f"Database {name!r} has no row of {quoted(sorted(absent))}. Check that it codes the "
        "classes as the others do."
        for name, labels in data.y.groupby(data.database)
        if (absent := classes - set(labels.unique()))
    ]


def _giveaways(data: Dataset) -> list[str]:
    """Notes on columns that are the target under another name."""
    if data.y is None or data.X.ndim == 1:
        return []
    few = data.X.columns[data.X.nunique() <= min(splits.MOST_CATEGORIES, len(data) / 10)]
    return [
        f"Column {name!r} alone gives the class of every row. If it would not be known when "
        "predicting, leave it out with the option drop."
        for name in few
        if (data.y.groupby(data.X[name], observed=True, dropna=False).nunique() == 1).all()
    ]

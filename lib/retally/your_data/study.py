"""What a notebook calls to read a user's data, compare models on it and predict new rows."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from html import escape
from typing import Any

import pandas as pd
from sklearn.base import clone

from retally.methods.shared import number_groups
from retally.readers.account import counted, quoted
from retally.report import outputs, tables
from retally.report.plots import interval_panels
from retally.report.report import Report
from retally.your_data import splits
from retally.your_data.giveaways import find_giveaways
from retally.your_data.intake import Intake, long_table
from retally.your_data.leaderboard import MAJORITY, Leaderboard
from retally.your_data.predictor import Predictor, fitted

_CUT_OFF = (
    " As in the comparison, the classes are weighed alike, so a rare class is predicted wherever "
    "it is more likely than usual, even at a probability well below a half."
)


class Study:
    """A trial of models on the files that a report's parameters name. It shows what was read.

    Parameters
    ----------
    report : Report
        It has the `DATA_PARAMETERS`.
    text : bool
        Whether the notebook works on a corpus rather than on a table.
    needs_target : bool
        False if the method can find classes of its own.

    Attributes
    ----------
    data, new : Dataset
        The rows to learn from, and those to predict (or None).
    imbalanced : bool
        Whether the classes differ so much in size that each must count alike.
    leaderboard : Leaderboard or None
        After `compare`, if there is a target.
    files : dict
        The private tables, by name.
    """

    def __init__(self, report: Report, *, text: bool = False, needs_target: bool = True) -> None:
        self.report, self._seed = report, report.parameters["seed"]
        intake = Intake.of(report, text, needs_target)
        self.data, self.new, self._warnings = intake.data, intake.new, intake.warnings
        self.leaderboard: Leaderboard | None = None
        self.imbalanced = splits.is_imbalanced(self.data)
        self.files: dict[str, pd.DataFrame] = {}
        intake.show(report)
        if notes := intake.notes()[1]:
            table = pd.DataFrame({"note": notes})
            self.private("notes", table, "Further notes on the reading may quote a name.")

    def compare(
        self,
        methods: Mapping[str, Any],
        baselines: Mapping[str, Any],
        most_rows: int = 20_000,
        together: Any = None,
    ) -> None:
        """Cross-validate on shared folds, and say which to use. `methods` starts with the paper's.

        Larger data are sampled down to `most_rows`, or to a tenth of it in a quick run. Rows with
        one value of `together` stay on one side of every split, as a subject's do.
        """
        self._models = {k: model for k, model in {**methods, **baselines}.items() if k != MAJORITY}
        self._final: dict[str, Any] = {}
        data, report = self.data, self.report
        if data.y is None:
            report.say("Without a target there is nothing to score, so no models are compared.")
            return
        if together is not None and len(set(together)) < len(data):
            known = data.groups if data.groups is not None else pd.Series(together, name="object")
            groups = splits.joined(number_groups(known), number_groups(together))
            data = replace(data, groups=pd.Series(groups, data.X.index, name=known.name))
        self._plan = plan = splits.cross_validation(
            data, self._scaled(most_rows), report.quick, self._seed
        )
        self.leaderboard = board = Leaderboard.run(self._models, plan)
        report.say(" ".join(plan.notes))
        self._warn_of_giveaways(board)
        self.advise(*board.advice())
        for warning in self._warnings:
            self.warn(warning)
        self._show_scores(board)

    def advise(self, lead: str, text: str, style: str = "lead") -> None:
        """Say something that a page puts at its top."""
        text = " ".join(text.split())
        html = f'<p class="{style}"><strong>{escape(lead)}</strong> {escape(text)}</p>'
        outputs.show(html, f"{lead} {text}", kind="advice")

    def warn(self, text: str, lead: str = "Note.") -> None:
        """Put a warning beside the advice."""
        self.advise(lead, text, "warning")

    def fit(self, name: str, most_rows: int = 100_000) -> Any:
        """One of the compared models, trained on all rows or on a sample of `most_rows`."""
        limit = splits.affordable_rows(self.data, self._scaled(most_rows))
        rows = splits.sample(self.data, limit, self._seed)
        if len(rows) < len(self.data):
            share = f"{len(rows):,} of the {len(self.data):,} rows"
            self.report.say(f"To save time, {name} learns from a random {share}.")
        if rows.origin is not None and "source row" in rows.origin:
            # A model that lists rows then calls them by their numbers in their files.
            rows = replace(rows, X=rows.X.set_axis(rows.origin["source row"]))
        model = clone(self._models[name])
        if "n_jobs" in model.get_params(deep=False):
            model.set_params(n_jobs=self.report.parameters["n_jobs"])
        self._final[name] = fitted(model, rows, self._seed)
        return self._final[name]

    def predict(self, explain: Mapping[str, Callable[[Any], Any]]) -> pd.DataFrame | None:
        """The advised model's predictions for the parameter `predict`, if that is set.

        `explain` names models from `fit`, whose own answers follow. Each function takes the rows,
        and gives a text for each or a DataFrame.
        """
        if self.new is None:
            return None
        X, board = self.new.X, self.leaderboard
        advised = board.ranking[0] if board else next(iter(explain))
        text = f"The {counted(len(X), 'row')} of {self.new.name} are classified by {advised}."
        if board:
            rows, balance = self._plan.data, self._plan.balance
            # A baseline's cost is known to be bearable on the rows of the comparison, not on more.
            model = self._final.get(advised) or fitted(self._models[advised], rows, self._seed)
            predictor = Predictor.calibrated(model, rows, self._seed, balance)
            text += " Its probabilities are calibrated on held-out rows."
            text += _CUT_OFF if balance else ""
        else:
            predictor = Predictor(self._final[advised])
        predicted, probabilities = predictor.predict(X)
        shares = pd.DataFrame(probabilities, columns=predictor.model.classes_)
        parts = [self.new.origin, pd.Series(predicted, name="prediction")]
        parts.append(shares.add_prefix("probability of "))
        for name, reasons in explain.items():
            why = reasons(X)
            why = why if isinstance(why, pd.DataFrame) else {"explanation": list(why)}
            own = pd.DataFrame(why).reset_index(drop=True)
            own.insert(0, "own answer", self._final[name].predict(X))
            parts.append(own.add_suffix(f" ({name})"))
        text += f" Further columns explain the own answer of {' and of '.join(explain)}."
        return self.private("predictions", pd.concat(parts, axis=1), text, "Predictions.")

    def private(self, name: str, table: pd.DataFrame, text: str, lead: str = "") -> pd.DataFrame:
        """Say `text` of a table of single rows, which gets a file of its own and is on no page."""
        if folder := self.report.export_folder:
            tables.write_csv(table, folder / f"{name}.csv")
            where = f"See {name}.csv, which is private."
        else:
            where = (
                f'To save the table, run study.files["{name}"].to_csv("{name}.csv", index=False).'
            )
        self.files[name] = table
        self.report.say(f"{text} {where}", lead)
        return table

    def _scaled(self, most_rows: int) -> int:
        return most_rows // 10 if self.report.quick else most_rows

    def _warn_of_giveaways(self, board: Leaderboard) -> None:
        if not (names := find_giveaways(self._plan.data)):
            return
        best, rows = board.ranking[0], self._plan.data
        rest = replace(self._plan, data=replace(rows, X=rows.X.drop(columns=names)))
        without = Leaderboard.run({best: self._models[best]}, rest).estimate(best)
        subject, it = ("The column", "it") if len(names) == 1 else ("Each of the columns", "them")
        self.warn(
            f"""{subject} {quoted(names, most=20)} alone gives the answer away. With {it}, the
            {board.metric} of {best} is {board.estimate(best):.3f}; without, {without:.3f}. Unless
            you would know {it} before the outcome, leave {it} out with --drop and run again.""",
            lead="Check this first.",
        )

    def _show_scores(self, board: Leaderboard) -> None:
        report, best = self.report, board.ranking[0]
        report.scores("own-data", board.scores[board.metric])
        caption = f"""Scores on held-out rows, with 95% intervals, in order of {board.metric}.
            Recall is the share found of the rarest class, {str(board.recall.index[-1])!r}."""
        if self._plan.balance:
            caption += """ The classes differ much in size, so every model is made to weigh
                them alike within its training rows, at some cost in plain accuracy."""
        numbers, shown = board.tables()
        report.table("comparison", numbers, caption, shown=shown)
        scores = {name: board.estimate(name) for name in board.ranking}
        chance = board.estimate(MAJORITY).value
        report.figure(
            "comparison",
            interval_panels({"": scores}, board.metric.capitalize(), reference=chance),
            "Each model's score, with its 95% interval. The dashed line is the majority class's.",
            alt=f"Each model's {board.metric}, with intervals.",
        )
        table = pd.DataFrame({"recall": board.recall[best], "precision": board.precision[best]})
        caption = f"""For {best}: the share of each class that it finds (recall), and the share of
            the rows that it puts in a class which belong there (precision)."""
        long_table(report, "recall", table, caption)

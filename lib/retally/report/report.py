"""The object through which a notebook shows its tables, figures and verdicts."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure

from retally import paths
from retally.datasets import Dataset, load
from retally.evidence.papers import BY_CONSTRUCTION, read_paper
from retally.evidence.parallel import use_workers
from retally.report import figures, latex, outputs, plots, provenance, tables
from retally.report.findings import PRIMARY
from retally.report.ledger import Evidence, Ledger
from retally.report.parameters import Allowed, checked_parameters
from retally.report.staleness import ParameterWatch


class Report:
    """Shows results in the notebook and, under `retally build` alone, also exports them.

    Parameters
    ----------
    key : str
        Names the notebook and its folder in `data/papers/`.
    namespace : dict
        The notebook's `globals()`, from which the parameters are read and checked.
    **choices
        For each choice that the paper leaves open: a tuple of options, `whole` or `number`.

    Attributes
    ----------
    earlier : dict
        After a change of parameters, the variables that were computed with the old ones.
    """

    def __init__(
        self, key: str, namespace: dict[str, Any], /, **choices: Allowed | tuple[Any, ...]
    ) -> None:
        self.parameters = checked_parameters(namespace, choices)
        self.paper = read_paper(key)
        self.ledger = Ledger(self.paper)
        self.quick = self.parameters["profile"] == "quick"
        self._judges = "data" not in self.parameters
        export = os.environ.get(paths.EXPORT_VARIABLE)
        self.export_folder = Path(export) if export else None
        self._exhibits: dict[str, dict[str, Any]] = {}
        self.checksums: dict[str, str] = {}
        use_workers(self.parameters["n_jobs"], self.parameters["scheduler"])
        figures.use_style()
        self._watch = ParameterWatch(namespace, self.parameters.keys() - paths.WHERE_IT_RUNS)
        self.earlier = self._watch.set_aside
        self._say_what_kind_of_run()

    def __getstate__(self) -> dict[str, Any]:
        # A trial that reads `report.quick` takes the report to its worker, and the kernel can't go.
        return {name: vars(self)[name] for name in ("parameters", "paper", "quick")}

    def _say_what_kind_of_run(self) -> None:
        if self.earlier:
            self.say(
                "What was computed with the old ones has moved to report.earlier, so run the cells "
                "below again, in order.",
                lead="The parameters have changed.",
            )
        if self.quick:
            self.say("Its experiments are cut down, so do not cite it.", lead="A quick run.")
        changes = [
            f"{name} is {self.parameters[name]!r} where the replication has {value!r}"
            for name, value in self.paper.parameters.items()
            if self._judges and name != "profile" and self.parameters[name] != value
        ]
        if changes:
            self.say(f"Here {', and '.join(changes)}.", lead="A run with other parameters.")

    def load(self, source: Any, **options: Any) -> Dataset:
        """`retally.load`, with the data's checksum entered in the run's record."""
        data = load(source, **options)
        self.checksums |= data.checksums
        return data

    def printed(self, name: str) -> pd.DataFrame:
        """A table as the paper prints it."""
        return pd.read_csv(paths.paper_folder(self.paper.key) / "printed" / f"{name}.csv")

    def say(self, text: str, lead: str = "", *, finding: bool = False) -> None:
        """A paragraph that depends on the run. It is plain text, never markup.

        A `finding` is repeated at the top of the built report, after those of the claims.
        """
        self._watch.check()
        outputs.show_paragraph(" ".join(text.split()), lead, finding)

    def table(
        self,
        name: str,
        table: pd.DataFrame,
        caption: str,
        *,
        digits: int = 3,
        shown: pd.DataFrame | None = None,
        covers: Sequence[str] = (),
    ) -> None:
        """Show a table, and export it as CSV and LaTeX.

        `shown` is another layout of the same numbers for the eye. `covers` names the paper's
        tables and figures that this one accounts for, besides one called `name`.
        """
        exhibit = self._enter("table", name, caption, covers)
        layout = tables.flat(table if shown is None else shown)
        outputs.show_table(
            tables.as_html(layout, digits), tables.as_text(layout, digits), **exhibit
        )
        if self.export_folder:
            tables.write_csv(tables.flat(table), self.export_folder / "tables" / f"{name}.csv")
            text = latex.table(layout, digits, exhibit["caption"], f"{self.paper.key}:{name}")
            self._write(f"tables/{name}.tex", text.encode())

    def figure(
        self, name: str, figure: Figure, caption: str, *, alt: str, covers: Sequence[str] = ()
    ) -> None:
        """Show a figure, and export it as PNG and PDF. `alt` describes it to one who can't see."""
        plt.close(figure)
        exhibit = self._enter("figure", name, caption, covers)
        png, width = figures.as_png(figure), round(figure.get_figwidth() * 100)
        outputs.show_figure(png, width, figures.plotted_numbers(figure), alt=alt, **exhibit)
        if self.export_folder:
            self._write(f"figures/{name}.png", png)
            self._write(f"figures/{name}.pdf", figures.as_pdf(figure))
            text = latex.figure(name, exhibit["caption"], f"{self.paper.key}:figure-{name}")
            self._write(f"figures/{name}.tex", text.encode())

    def scores(self, name: str, scores: pd.DataFrame, *, timing: bool = False) -> None:
        """Export per-fold scores, or raw timings, from which an interval can be recomputed."""
        if self.export_folder:
            folder = self.export_folder / ("timings" if timing else "scores")
            tables.write_csv(tables.flat(scores), folder / f"{name}.csv")

    def claims(self) -> None:
        """Show what the paper claims and what will decide each claim."""
        rows = [(c.id, f"{c.claim} ({c.where})", c.statistic) for c in self.paper.claims.values()]
        table = pd.DataFrame(rows, columns=["claim", "the paper says that", "decided by"])
        self.table("claims", table, "The paper's claims in our words, and what decides each.")

    def departures(self) -> None:
        """Show where we depart from the paper, and why."""
        table = pd.DataFrame(self.paper.departures)
        self.table("departures", table, "Our departures from the paper, with their reasons.")

    def judge(
        self,
        claim: str,
        evidence: Evidence | None = None,
        reading: str = PRIMARY,
        *,
        under: Mapping[str, Evidence] | None = None,
    ) -> None:
        """Apply a claim's rule to an `Estimate` or a `Check`, or to several by name.

        `under` holds the evidence of each equal reading, and of any other to show beside the
        verdict. Evidence for one sensitivity `reading` alone is only recorded.
        """
        self._watch.check()
        judged = self.ledger.record(claim, {reading: evidence, **(under or {})})
        if PRIMARY in judged:
            named = self.paper.claims[claim].evidence
            shown = [each["label"] for each in self._exhibits.values() if each["name"] in named]
            outputs.show_verdict(self.ledger.verdict(claim), judged, shown)

    def readings(self) -> None:
        """Show each claim's verdict under each of its readings."""
        caption = """What each reading would say alone. Only the primary and the equal ones share in
            a verdict. A blank means that the reading does not bear on the claim."""
        figure = plots.verdict_grid(self.ledger.readings())
        alt = "A grid of verdict signs, claims by readings."
        self.figure("readings", figure, _if_missing(self.ledger.unjudged(False)) + caption, alt=alt)

    def verdicts(self, *, timing: bool = False) -> None:
        """Show the claims that rest on timings, or all the others. A sweep stops after this."""
        if timing:
            name, caption = "timing-verdicts", "Verdicts that rest on this machine's timings."
        else:
            name, caption = "verdicts", "The verdicts, with 95% intervals."
        summary = self.ledger.summary(timing)
        if BY_CONSTRUCTION in summary.basis.to_numpy():
            caption += " Those that follow from our own construction come last."
        missing = self.ledger.unjudged(timing, sensitivity=False)
        self.table(name, summary, _if_missing(missing) + caption)
        if self.export_folder and not self.ledger.unjudged(sensitivity=False):
            tables.write_csv(self.ledger.claims(), self.export_folder / "claims.csv")

    def finish(self) -> None:
        """Fail if a claim, table or figure of the paper is unaccounted for; record the run."""
        covered = {each for exhibit in self._exhibits.values() for each in exhibit["covers"]}
        owed = [
            e["label"] for e in self.paper.exhibits if e["id"] not in covered and "omitted" not in e
        ]
        named = {name for claim in self.paper.claims.values() for name in claim.evidence}
        owed += sorted(named - {exhibit["name"] for exhibit in self._exhibits.values()})
        if self._judges and (missing := self.ledger.unjudged() + owed):
            raise RuntimeError(f"Unaccounted for: {'; '.join(missing)}.")
        versions = provenance.versions()
        self.say(", ".join(f"{k} {v}" for k, v in versions.items()) + ".", lead="Run with")
        if not self.export_folder:
            return
        if self._judges:
            tables.write_csv(self.ledger.claims(), self.export_folder / "claims.csv")
            tables.write_csv(self.ledger.comparisons(), self.export_folder / "comparisons.csv")
        record = {
            "paper": {k: v for k, v in asdict(self.paper).items() if k != "claims"},
            "parameters": self.parameters,
            "versions": versions,
            "hardware": provenance.hardware(),
            "data": dict(sorted(self.checksums.items())),
            "library": provenance.modules_in_use(),
            "exhibits": list(self._exhibits.values()),
            "intervals_judged": self.ledger.holm()[0],
        }
        self._write("run.json", json.dumps(record).encode())

    def _enter(self, kind: str, name: str, caption: str, covers: Sequence[str]) -> dict[str, Any]:
        self._watch.check()
        if not re.fullmatch(r"[a-z0-9-]+", name):
            raise ValueError(f"{name!r} names a file: use lower-case letters, digits and hyphens.")
        anchor = name if name.startswith(f"{kind}-") else f"{kind}-{name}"
        # Running a cell again keeps its number. "R" sets ours apart from the paper's.
        anchors = [a for a in {**self._exhibits, anchor: None} if a.startswith(kind)]
        self._exhibits[anchor] = {
            "kind": kind,
            "name": name,
            "anchor": anchor,
            "label": f"{kind.capitalize()} R{anchors.index(anchor) + 1}",
            "caption": " ".join(caption.split()),
            "covers": [name, *covers],
        }
        return self._exhibits[anchor]

    def _write(self, name: str, content: bytes) -> None:
        assert self.export_folder
        (self.export_folder / name).parent.mkdir(exist_ok=True)
        (self.export_folder / name).write_bytes(content)


def _if_missing(unjudged: Sequence[str]) -> str:
    return f"Incomplete, with {len(unjudged)} still to judge: run all cells. " if unjudged else ""

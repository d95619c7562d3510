"""Check the scores of each model together, and all models of a data set against one test set."""

import math
from collections.abc import Collection, Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray

from retally.evidence.audit.cells import MOST_DECIMALS
from retally.evidence.audit.confusion import Ranges, fits_stratified, fitting_positives
from retally.evidence.audit.protocol import PRINTINGS, Protocol
from retally.evidence.audit.scores import Result, Score

Model = list[Score]
Printing = tuple[float, float]
# Models times test rows: a few seconds' work.
MOST_WORK = 2_000_000
RARE = 0.01
# Papers often give these as a mean over the classes, and do not say so.
OFTEN_AVERAGED = ("precision", "f1")


def check_together(scores: Sequence[Score], protocol: Protocol, positives: int | None) -> None:
    """Set the result of each score that stands beside others of the same model."""
    models = _models(scores)
    is_one_test = not protocol.folds and protocol.repeats == 1
    if not is_one_test or max(score.multiplier for score in scores) > 1:
        for model in models:
            if positives is not None and protocol.size <= MOST_WORK:
                _check_stratified(model, protocol, positives)
            else:
                _check_means(model, protocol)
    elif len(models) * protocol.size > MOST_WORK:
        _mark([s for s in scores if s.result == "not checked"], "not checked", "too many tests")
    elif models:
        _check_counts(models, protocol, positives)


def _models(scores: Sequence[Score]) -> list[Model]:
    """The scores that differ in nothing but their measure, less those that fail alone."""
    by_labels: dict[tuple[str, ...], Model] = {}
    for score in scores:
        by_labels.setdefault(tuple(score.labels.values()), []).append(score)
    models: list[Model] = []
    for alike in by_labels.values():
        by_line: dict[int, Model] = {}
        for score in alike:
            by_line.setdefault(score.row.line, []).append(score)
        models += [alike] if _is_model(alike) else filter(_is_model, by_line.values())
    return [[score for score in model if score.result != "impossible"] for model in models]


def _is_model(scores: Model) -> bool:
    return len({score.measure for score in scores}) == len(scores) > 1


def _ranges(model: Model, printing: Printing) -> Ranges:
    below, above = printing
    units = (10.0 ** -min(score.decimals, MOST_DECIMALS) for score in model)
    return {
        score.measure: (score.value + below * unit, score.value + above * unit)
        for score, unit in zip(model, units, strict=True)
    }


def _mark(scores: Sequence[Score], result: Result, reason: str = "") -> None:
    for score in scores:
        score.result, score.reason = result, reason


def _check_means(model: Model, protocol: Protocol) -> None:
    """Means over runs keep only this: accuracy lies about between sensitivity and specificity."""
    rates = [score for score in model if score.measure in ("sensitivity", "specificity")]
    for accuracy in (score for score in model if score.measure == "accuracy" and len(rates) == 2):
        # Folds that differ in their share of positives move it by about one row of a fold.
        slack = (protocol.folds or 1) / protocol.test_rows[0]
        slack += 2 * max(10.0**-score.decimals for score in [accuracy, *rates])
        low, high = sorted(score.value for score in rates)
        if not low - slack <= accuracy.value <= high + slack:
            reason = (
                "the accuracy is not between sensitivity and specificity, which takes more than "
                "two classes, or runs with very different shares of positives"
            )
            _mark([accuracy, *rates], "undecided", reason)


def _check_stratified(model: Model, protocol: Protocol, positives: int) -> None:
    """Check the rates that are means over runs, each with its even share of the positives."""
    rates = [s for s in model if s.measure in ("accuracy", "sensitivity", "specificity")]
    runs = protocol.repeats * max((score.multiplier for score in rates), default=1)
    fits = any(
        fits_stratified(_ranges(rates, printing), positives, tests - positives, folds, runs)
        for printing in PRINTINGS
        for tests in protocol.test_rows
        for folds in {1, protocol.folds or 1}  # One fold stands for pooled counts.
    )
    reason = f"no stratified runs with {positives:,} positives give this {_names(rates)} together"
    _mark(rates, *(("possible", "") if fits else ("impossible", reason)))


def _names(model: Model) -> str:
    *others, last = [score.measure for score in model] or [""]
    return f"{', '.join(others)} and {last}" if others else last


def _check_counts(models: list[Model], protocol: Protocol, positives: int | None) -> None:
    """Look for a confusion matrix for each model, all with one number of positives."""
    tests, printing, fits = _best_reading(models, protocol, positives)
    support = fits.sum(axis=0)
    shared = np.flatnonzero(support == support.max()) if positives is None else [positives]
    agrees = np.asarray(fits[:, shared].all(axis=1))
    is_majority = 2 * agrees.sum() > len(models)
    is_pinned = positives is not None or (is_majority and _is_rare(fits, agrees, shared[0]))

    def fit(scores: Model, without: Collection[str]) -> NDArray[np.bool_]:
        others = [score for score in scores if score.measure not in without]
        return fitting_positives(_ranges(others, printing), tests)

    for model, own, is_fine in zip(models, fits, agrees, strict=True):
        _mark(model, "possible")
        if is_fine:
            continue
        # Only a specificity shows that there are two classes.
        is_binary = any(score.measure == "specificity" for score in model)
        has_own_split = own.any() and protocol.test_rows != [protocol.rows]
        is_sure = is_pinned or (is_binary and is_majority and not has_own_split)
        is_sure |= is_binary and not fit(model, OFTEN_AVERAGED).any()
        allowed = shared if is_pinned or own.any() else np.arange(tests)
        suspects = [score for score in model if fit(model, [score.measure])[allowed].any()]
        reason = f"no two-class test of the stated size gives this {_names(model)} together"
        if positives is not None:
            reason += f" with {positives:,} positives"
        elif own.any():
            reason += " with the positives that other rows have"
        if not is_sure:
            reason += "; the splits may differ, or the scores be means over classes"
        _mark(suspects or model, "impossible" if is_sure else "undecided", reason)


def _best_reading(
    models: list[Model], protocol: Protocol, positives: int | None
) -> tuple[int, Printing, NDArray[np.bool_]]:
    """The test size and the printing that suit most models, and each one's possible positives."""
    wanted = slice(None) if positives is None else slice(positives, positives + 1)

    def fits(some: list[Model], tests: int, printing: Printing) -> NDArray[np.bool_]:
        return np.array([fitting_positives(_ranges(model, printing), tests) for model in some])

    def merit(tests: int, printing: Printing) -> tuple[int, int]:
        # The rates count apart as well, in case the other scores are means over the classes.
        rates = [[s for s in model if s.measure not in OFTEN_AVERAGED] for model in models]
        found = fits(models + rates, tests, printing)[:, wanted]
        # Agreement on the positives never outweighs a model that fits on its own split.
        return int(found.any(axis=1).sum()), int(found.sum(axis=0).max())

    best = max(product(protocol.test_rows, PRINTINGS), key=lambda reading: merit(*reading))
    return *best, fits(models, *best)


def _is_rare(fits: NDArray[np.bool_], agrees: NDArray[np.bool_], positives: int) -> bool:
    """Whether so many models would rarely agree on the positives if each had its own split."""
    tests = fits.shape[1] - 1
    spread = max(round(math.sqrt(positives * (tests - positives) / tests)), 1)
    near = fits[agrees, max(positives - spread, 0) : positives + spread + 1]
    ways = math.log(near.shape[1] * math.comb(len(fits), len(near)))
    return bool(ways + np.log(near.mean(axis=1)).sum() < math.log(RARE))

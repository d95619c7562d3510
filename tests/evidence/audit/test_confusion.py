import json
from pathlib import Path

import numpy as np
import pytest

from retally.evidence.audit.confusion import fits_stratified, fitting_positives

CASES = json.loads((Path(__file__).parent / "mlscorecheck.json").read_text())["cases"]
NAMES = {"acc": "accuracy", "sens": "sensitivity", "spec": "specificity"}
NAMES |= {"f1p": "f1", "ppv": "precision", "npv": "npv"}


def around(scores, decimals):
    eps = 0.5001 * 10.0**-decimals
    return {NAMES[name]: (value - eps, value + eps) for name, value in scores.items()}


@pytest.mark.parametrize("has_folds", [False, True])
def test_agrees_with_mlscorecheck(has_folds):
    cases = [case for case in CASES if bool(case[2]) == has_folds]
    assert 0.1 < np.mean([case[-1] for case in cases]) < 0.9
    for p, n, folds, decimals, scores, is_inconsistent in cases:
        ranges = around(scores, decimals)
        fits = (
            fits_stratified(ranges, p, n, folds, 1)
            if folds
            else fitting_positives(ranges, p + n)[p]
        )
        assert fits != is_inconsistent, (p, n, folds, scores)


def test_finds_the_same_positives_as_trying_every_matrix():
    tests, rng = 37, np.random.default_rng(0)
    tp, fn, tn = np.indices([tests + 1] * 3).reshape(3, -1)
    fp = tests - tp - fn - tn
    tp, fn, tn, fp = (each[(fp >= 0) & (tp > 0) & (tn > 0)] for each in (tp, fn, tn, fp))
    exact = {"acc": (tp + tn) / tests, "sens": tp / (tp + fn), "spec": tn / (tn + fp)}
    exact |= {"f1p": 2 * tp / (2 * tp + fp + fn), "ppv": tp / (tp + fp), "npv": tn / (tn + fn)}
    for i in rng.choice(len(tp), 200):
        names = ["f1p", *rng.permutation(["acc", "sens", "spec", "ppv"])[: rng.integers(2)], "npv"]
        scores = {
            name: min(round(exact[name][i], 2) + rng.choice([0, 0.01]), 0.99) for name in names
        }
        fit = np.all([np.abs(exact[name] - scores[name]) <= 0.005001 for name in names], axis=0)
        found = np.flatnonzero(fitting_positives(around(scores, 2), tests))
        assert set(found) == set((tp + fn)[fit])

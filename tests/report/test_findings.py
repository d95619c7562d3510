import pytest

from retally.escape import as_sentence
from retally.evidence.intervals import Estimate, by_ranks
from retally.evidence.papers import Claim
from retally.evidence.verdicts import Judgement
from retally.report.findings import finding

ACCURACY = "it is {effect} {more|less} accurate than {comparison}"
GAIN, LOSS = Estimate(0.034, 0.02, 0.048), Estimate(-0.004, -0.015, 0.012)


def said(template, comparisons, equal=None, rule="greater", **fields):
    fields |= {"finding": template, "equal_readings": list(equal or {})}
    claim = Claim("c", "it holds", "it", "Table 1", "A minus B.", rule, "same data", **fields)
    readings = {"primary": comparisons, **(equal or {})}
    return finding({name: Judgement(claim, each) for name, each in readings.items()})


def test_the_words_and_the_interval_follow_the_effect():
    assert said(ACCURACY, {"a tree": GAIN}) == (
        "it is 3.4 points (2.0 to 4.8) more accurate than a tree"
    )
    assert said(ACCURACY, {"a tree": GAIN, "a forest": LOSS}) == (
        "it is 0.4 points (-1.2 to 1.5) less accurate than a forest "
        "(the least favourable of 2 comparisons)"
    )


@pytest.mark.parametrize(
    ("ratio", "text"),
    [
        (Estimate(2, 1.6, 2.5), "it is 2.00 times (1.60 to 2.50) slower"),
        (Estimate(0.25, 0.2, 0.5), "it is 4.00 times (2.00 to 5.00) faster"),
    ],
)
def test_a_ratio_below_one_is_turned_round(ratio, text):
    assert said("it is {effect} {slower|faster}", {"": ratio}, unit="ratio", threshold=1) == text


def test_an_equal_reading_is_named_only_where_it_says_otherwise():
    equal = {"shallow trees": {"one": GAIN}, "deep trees": {"one": LOSS}}
    assert said(ACCURACY, {"one": LOSS}, equal).endswith(
        "than one, or 3.4 points (2.0 to 4.8) more with shallow trees, which the paper also allows"
    )


def test_the_other_gaps_are_filled():
    ranked = by_ranks([0.01, 0.02, 0.03, 0, -0.01, 0.05, 0.04])
    assert said("{wins} up and {losses} down of {count}", {"": ranked}) == "5 up and 1 down of 7"
    fields = {"rule": "matches", "unit": "share", "printed": 0.8216}
    text = said("we get {effect}, not {printed}", {"": Estimate(0.76, 0.73, 0.79)}, **fields)
    assert as_sentence(text) == "We get 0.760 (0.730 to 0.790), not 0.8216."
    assert as_sentence("k-NN wins.") == "k-NN wins."

import pytest
from scipy import stats

from retally.evidence.intervals import Estimate
from retally.evidence.papers import Claim
from retally.evidence.verdicts import Check, Judgement, agreed, changed_by_holm, decide

YES, NO, SMALL, OPEN = "supported", "contradicted", "negligible", "inconclusive"


def claim(rule, id_="c", **fields):
    return Claim(id_, "it holds", "it", "Table 1", "A minus B.", rule, "same data", **fields)


def between(low, high):
    return Estimate((low + high) / 2, low, high)


@pytest.mark.parametrize(
    ("rule", "evidence", "verdict"),
    [
        ("matches", between(0.78, 0.84), YES),
        ("matches", between(0.70, 0.78), NO),
        ("matches", between(0.82, 0.90), NO),
        ("matches", between(0.70, 0.82), OPEN),
        ("matches", between(0.785, 0.795), OPEN),
        ("matches", between(0.70, 0.78).beside(0.75), YES),
        ("greater", between(0.001, 0.1), YES),
        ("greater", between(-0.1, -0.001), NO),
        ("greater", between(-0.001, 0.1), OPEN),
        ("greater", between(1e-17, 1e-17), SMALL),
        ("greater", between(-0.05, 0.0099), SMALL),
        ("greater", between(-0.05, 0.01), OPEN),
        ("greater", between(0.001, 0.002), YES),
        ("as-good", between(-0.009, 0.0), YES),
        ("as-good", between(-0.05, -0.011), NO),
        ("as-good", between(-0.011, 0.05), OPEN),
        ("agree", between(0.951, 0.99), YES),
        ("agree", between(0.9, 0.949), NO),
        ("agree", between(0.949, 0.99), OPEN),
        ("linear", between(0.81, 1.19), YES),
        ("linear", between(1.21, 2), NO),
        ("linear", between(0.1, 0.79), NO),
        ("linear", between(0.9, 1.21), OPEN),
        ("arithmetic", Check(True, ""), YES),
        ("arithmetic", Check(False, ""), NO),
        ("protocol", Check(True, ""), OPEN),
        ("protocol", Check(False, ""), NO),
    ],
)
def test_each_rule_at_its_edges(rule, evidence, verdict):
    assert decide(claim(rule, printed=0.8), evidence) == verdict


def test_a_ratio_is_judged_against_its_threshold():
    assert decide(claim("greater", threshold=1), between(0.5, 0.9)) == NO


def test_a_claim_can_set_its_own_margin():
    lenient = claim("as-good", threshold=-0.05)
    assert decide(lenient, between(-0.04, -0.02)) == YES
    assert "above -0.05" in lenient.rule_text


def test_of_comparisons_that_hold_the_narrowest_is_shown():
    found = {"small but safe": between(0.04, 0.05), "large but narrow": between(0.003, 0.12)}
    assert Judgement(claim("greater"), found).deciding == "large but narrow"


def test_several_comparisons_must_all_hold():
    found = {"a": between(0.1, 0.2), "b": between(0.001, 0.02)}
    assert Judgement(claim("greater"), found).verdict == YES
    assert Judgement(claim("greater"), found).deciding == "b"
    found["c"] = between(-0.5, 0.006)
    assert Judgement(claim("greater"), found).verdict == OPEN
    found["c"] = between(-0.002, 0.002)
    assert Judgement(claim("greater"), found).verdict == SMALL
    found["d"] = between(-0.02, -0.01)
    assert Judgement(claim("greater"), found).verdict == NO
    assert Judgement(claim("greater"), found).deciding == "d"


def test_holm_steps_down_and_stops():
    def with_p(p):
        z = stats.norm.isf(p / 2)
        return Judgement(claim("greater", str(p)), {"": between(z - 1.959964, z + 1.959964)})

    # The bars are 0.05 over 4, 3, 2 and 1: 0.03 misses its own, and that stops 0.04 too.
    assert changed_by_holm(map(with_p, [0.04, 0.012, 0.03, 0.016])) == (4, {"0.03", "0.04"})


def test_one_narrow_loss_among_many_comparisons_contradicts_nothing():
    narrow, open_ = between(-0.1, -0.001), between(-0.1, 0.1)
    assert Judgement(claim("greater"), {"a": narrow}).verdict == NO
    assert Judgement(claim("greater"), {"a": narrow, "b": open_, "c": open_}).verdict == SMALL
    assert Judgement(claim("as-good"), {"a": between(-0.1, -0.011), "b": open_}).verdict == OPEN


def test_only_a_gain_in_points_can_be_negligible():
    for other in claim("greater", unit="number"), claim("greater", threshold=0.001):
        assert decide(other, between(-0.001, 0.002)) == OPEN
    assert "negligible" in claim("greater").rule_text
    assert "negligible" not in claim("as-good").rule_text


@pytest.mark.parametrize(
    ("verdicts", "verdict"),
    [
        ([YES, YES], YES),
        ([NO, NO, NO], NO),
        ([YES, NO], OPEN),
        ([YES, OPEN], OPEN),
        ([NO, OPEN], OPEN),
        ([YES, SMALL], OPEN),
        ([NO, SMALL], SMALL),
    ],
)
def test_equal_readings_must_agree(verdicts, verdict):
    ends = {YES: (0.1, 0.2), NO: (-0.2, -0.1), SMALL: (-0.1, 0.005), OPEN: (-0.1, 0.1)}
    readings = [Judgement(claim("greater"), {"": between(*ends[each])}) for each in verdicts]
    assert agreed(readings) == verdict

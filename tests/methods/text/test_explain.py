from retally.methods.text import CentroidClassifier, text_pipeline
from retally.methods.text.explain import deciding_terms, telling_terms

TEXTS = ["the goal goal team", "the chip chip code", "the vote vote poll"]
MODEL = text_pipeline(CentroidClassifier()).fit(TEXTS, ["sport", "tech", "politics"])


def test_a_class_is_told_by_the_terms_that_others_lack():
    expected = {"politics": "vote, poll", "sport": "goal, team", "tech": "chip, code"}
    assert telling_terms(MODEL).to_dict() == expected


def test_a_prediction_is_explained_by_the_terms_in_its_favour():
    reasons = deciding_terms(MODEL, ["the team and the goal and the chip", "zebra", "the"])
    assert reasons[0] == "goal, team"
    assert "no known term" in reasons[1]
    assert "no term favours" in reasons[2]

import pytest
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.pipeline import make_pipeline

from retally.methods.text import CentroidClassifier, CosineKNNClassifier, TermCounter, text_pipeline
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


def test_terms_keep_their_names_after_a_selection():
    model = make_pipeline(TermCounter(), SelectKBest(chi2, k=3), CentroidClassifier())
    model.fit(TEXTS, ["sport", "tech", "politics"])
    assert telling_terms(model).to_dict() == {"politics": "vote", "sport": "goal", "tech": "chip"}
    assert deciding_terms(model, ["the vote"]) == ["vote"]


@pytest.mark.parametrize(
    ("classifier", "labels"), [(CosineKNNClassifier(), "abc"), (CentroidClassifier(), "aaa")]
)
def test_what_terms_cannot_explain_is_refused(classifier, labels):
    with pytest.raises(ValueError, match="two or more classes"):
        telling_terms(text_pipeline(classifier).fit(TEXTS, list(labels)))

import pickle
from html import escape

import pandas as pd
import pytest
from IPython.core.formatters import DisplayFormatter

from retally import load
from retally.methods.discovery import DiscoveryPipeline, RuleListClassifier
from retally.methods.display import ReadableFrame
from retally.methods.dynamic import MultiDatabaseClassifier
from retally.methods.pairwise import PairwiseEnsembleClassifier
from retally.methods.text import CentroidClassifier, text_pipeline
from retally.methods.text.explain import telling_terms

LONG = "IF <b>cost</b> > $5 AND " + "a rather long condition AND " * 5 + "fee > $2 THEN refer"


def assert_shown_whole(table):
    shown = DisplayFormatter().format(table)[0]
    frame = pd.DataFrame(table)
    texts = [cell for cell in [*frame.columns, *frame.to_numpy().ravel()] if isinstance(cell, str)]
    assert texts
    for text in texts:
        assert text in shown["text/plain"]
        assert escape(text, quote=False) in shown["text/html"]


def test_a_plain_frame_is_cut_off():
    with pytest.raises(AssertionError):
        assert_shown_whole(pd.DataFrame({"rule": [LONG]}))


def test_a_table_and_its_slices_are_whole_and_no_option_changes():
    table = ReadableFrame({f"column {j}": [LONG, "short"] for j in range(25)})
    column = table["column 3"]
    for part in table, table.head(1), table.iloc[0], column, column[:1], column.to_frame():
        assert_shown_whole(pickle.loads(pickle.dumps(part)))
    assert "<b>" not in table._repr_html_()
    assert pd.get_option("display.max_colwidth") == 50


def test_thousands_of_rows_are_still_abridged():
    assert repr(ReadableFrame({"rule": [LONG] * 5000})).count(LONG) == 10


def test_discovery_rules_and_explanations_are_whole():
    iris = load("iris")
    X = iris.X.add_prefix("the measurement in centimetres of the flower's ")
    pipeline = DiscoveryPipeline(learner="passthrough", random_state=0).fit(X, iris.y)
    short = RuleListClassifier(random_state=0, n_steps=2000).fit(X, iris.y)
    for model in pipeline, pipeline.inducer_, short:
        assert_shown_whole(model.rules_.head(12))
    assert_shown_whole(pipeline.explain(X[:2]))
    assert_shown_whole(pipeline.ask(X.iloc[0].to_dict())[1])
    assert_shown_whole(short.explain(X[::20]))


def test_dynamic_explanations_and_disputes_are_whole():
    pima = load("pima")
    y = {"the first of two hospitals": pima.y, "the second one": pima.y.copy()}
    y["the second one"][pima.X.glucose > 130] = pima.y.mode()[0]
    model = MultiDatabaseClassifier(cv=2).fit(dict.fromkeys(y, pima.X), y)
    why = model.explain(pima.X[:3])
    for table in model.regions_, model.disputes_[:5], model.conflicts_[:5], why.to_frame():
        assert_shown_whole(table)
    for shown in DisplayFormatter().format(why)[0].values():
        assert all(text in shown for text in [*why.to_frame(), *why.to_frame()["neighbours"]])


def test_pairwise_and_text_explanations_are_whole():
    iris = load("iris")
    pairwise = PairwiseEnsembleClassifier(n_networks=2, epochs=1).fit(iris.X, iris.y)
    assert_shown_whole(pairwise.explain(iris.X[:3]))
    texts = [
        "goalkeeper championship tournament midfielder substitution quarterfinal",
        "parliament constituency referendum legislation chancellor opposition",
    ]
    model = text_pipeline(CentroidClassifier()).fit(texts * 3, ["sport", "politics"] * 3)
    assert len(telling_terms(model).iloc[0]) > 50
    assert_shown_whole(telling_terms(model))

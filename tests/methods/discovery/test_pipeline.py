import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.model_selection import train_test_split
from sklearn.utils.estimator_checks import parametrize_with_checks

from retally import load
from retally.errors import InputError
from retally.methods.discovery import (
    BaggedRoughSetClassifier,
    BooleanReasoningDiscretizer,
    BoostedSOM,
    ChiMergeDiscretizer,
    CombinationalCompletion,
    DiscoveryPipeline,
    EqualFrequencyDiscretizer,
    MDLDiscretizer,
    MeanModeFill,
    NeuralKnowledgeBase,
    RoughSetClassifier,
    RuleFilter,
)
from retally.methods.discovery.knowledge_base import KINDS
from retally.methods.discovery.training_sets import Intervals


@parametrize_with_checks(
    [
        MeanModeFill(),
        BoostedSOM(n_rounds=2),
        BooleanReasoningDiscretizer(),
        MDLDiscretizer(),
        ChiMergeDiscretizer(),
        EqualFrequencyDiscretizer(),
        RoughSetClassifier(),
        BaggedRoughSetClassifier(n_bags=3),
        DiscoveryPipeline(
            inducer=BaggedRoughSetClassifier(n_bags=3),
            learner=NeuralKnowledgeBase(kinds=("mlp", "rbf"), n_each=1),
        ),
    ]
)
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def cancer():
    data = load("breast-cancer")
    return train_test_split(data.X, data.y, test_size=0.4, stratify=data.y, random_state=1)


@pytest.fixture(scope="module")
def heart():
    data = load("heart")
    return data, DiscoveryPipeline(random_state=1).fit(data.X, data.y)


def half_hidden(X):
    return X.mask(np.random.default_rng(1).random(X.shape) < 0.5)


def test_unlabelled_training_answers_held_out_queries(cancer):
    X, queries, y, truth = cancer
    pipeline = DiscoveryPipeline(random_state=1).fit(X)
    names = pd.crosstab(pipeline.labels_, y.to_numpy()).idxmax(axis=1).to_numpy()
    assert (names[pipeline.predict(queries)] == truth).mean() > 0.93
    assert (names[pipeline.predict(half_hidden(queries))] == truth).mean() > 0.91


@pytest.mark.parametrize("lessons", ["cases", "examples", "rules"])
@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_network_learns_the_rules(kind, lessons, cancer):
    X, queries, y, _ = cancer
    rules = RuleFilter().fit(RoughSetClassifier(random_state=1).fit(X, y)).rule_set_
    knowledge = NeuralKnowledgeBase(lessons, (kind,), random_state=1).fit(rules, X)
    assert (knowledge.predict(queries) == rules.predict(queries)).mean() > 0.9


def test_networks_follow_the_rules_and_not_the_data(cancer):
    X, queries, y, truth = cancer
    opposite = y.map({"benign": "malignant", "malignant": "benign"})
    rules = RoughSetClassifier(random_state=1).fit(X, opposite).rule_set_
    assert (
        NeuralKnowledgeBase(random_state=1).fit(rules, X).predict(queries) == truth
    ).mean() < 0.1


def test_the_kinds_differ_in_their_connections(heart):
    knowledge = heart[1].learner_
    n_inputs = len(knowledge.encoding_.column)
    gains = dict(zip(knowledge.kinds_, knowledge.layered_.gains[:, :, :n_inputs], strict=False))
    assert gains["mlp"][:16].all() and not gains["mlp"][16:].any()
    assert gains["feedforward"].all()
    assert (gains["modular"][0] + gains["modular"][1] == 1).all()
    assert not gains["modular"][16:].any()


@pytest.mark.parametrize(
    "stages",
    [
        {"fill": CombinationalCompletion()},
        {"fill": KNNImputer()},
        {"clusterer": KMeans(2)},
        {"discretizer": MDLDiscretizer()},
        {"inducer__reducer": "johnson"},
        {"rule_filter": RuleFilter(0.9)},
        {"rule_filter": "passthrough", "learner": "passthrough"},
    ],
    ids=str,
)
def test_each_stage_can_be_replaced(stages, cancer):
    X, queries, y, truth = cancer
    usual = DiscoveryPipeline.as_published(random_state=1)
    changed = DiscoveryPipeline.as_published(random_state=1, **stages)
    assert len(changed.fit(X).labels_) == len(X)
    assert changed.fit(X, y).score(queries, truth) > 0.85
    if "clusterer" not in stages and "fill" not in stages:
        assert len(changed.rules_) != len(usual.fit(X, y).rules_)


def test_explanations_equal_a_rule_by_rule_check(heart):
    data, pipeline = heart
    queries = half_hidden(data.X).iloc[:600]
    explained, rules = pipeline.explain(queries, max_rules=2), pipeline.rule_set_
    sentences, answers = np.array(rules.sentences()), pipeline.predict(queries)
    for row in range(0, 600, 23):
        values = pipeline.columns_.codes(queries)[row]
        met = ((rules.low < values) & (values <= rules.high) & rules.mentions).sum(axis=1)
        lacking = (np.isnan(values) & rules.mentions).sum(axis=1)
        bearing = (met + lacking == rules.mentions.sum(axis=1)) & (met > 0)
        agrees = rules.classes[rules.decisions] == answers[row]
        for side, own in ("for", bearing & agrees), ("against", bearing & ~agrees):
            expected = [*sentences[own & (lacking == 0)], *sentences[own & (lacking > 0)]][:2]
            shown = explained[(explained.row == row) & (explained.side == side)]
            assert shown.rule.tolist() == expected
            assert ((shown.needs == "") == (shown.status == "fires")).all()


def test_a_query_with_nothing_known_gets_about_the_class_shares(heart):
    probabilities, rules = heart[1].ask({})
    assert probabilities["present"] == pytest.approx(509 / 920, abs=0.1)
    assert rules.empty


def test_an_unseen_category_is_a_gap_and_a_misspelt_question_is_refused(heart):
    data, pipeline = heart
    unseen, gap = (pipeline.predict_proba(data.X[:5].assign(sex=v)) for v in ("other", None))
    np.testing.assert_array_equal(unseen, gap)
    with pytest.raises(InputError, match="cholesterol"):
        pipeline.ask({"cholestrol": 200})
    with pytest.raises(InputError, match="female"):
        pipeline.ask({"sex": "femal"})


def test_the_same_seed_gives_the_same_model_after_pickling_and_on_two_threads(heart):
    data, pipeline = heart
    again = pickle.loads(
        pickle.dumps(DiscoveryPipeline(random_state=1, n_jobs=2).fit(data.X, data.y))
    )
    np.testing.assert_array_equal(again.predict_proba(data.X), pipeline.predict_proba(data.X))


@pytest.mark.parametrize("make", [DiscoveryPipeline, DiscoveryPipeline.as_published])
def test_inconsistent_constant_and_empty_columns(make):
    useless = pd.DataFrame({"same": 1.0, "empty": np.nan, "blank": None}, index=range(40))
    y = np.arange(40) % 4 == 0
    pipeline = make(random_state=1).fit(useless, y)
    np.testing.assert_allclose(pipeline.predict_proba(useless[:1]), [[0.75, 0.25]], atol=0.06)
    assert make(random_state=1).fit(useless).predict(useless[:1]).tolist() == [0]
    noisy = useless.assign(sign=y | (np.arange(40) == 1))
    assert make(random_state=1).fit(noisy, y).score(noisy, y) == 39 / 40


@pytest.fixture(scope="module")
def ages():
    X = pd.DataFrame({"age": np.arange(40.0), "dose": np.arange(40.0) % 3})
    return X, np.where(X.age > 20, "old", "young")


def test_stages_used_alone_refuse_other_columns(ages):
    X, y = ages
    pipeline = DiscoveryPipeline.as_published(random_state=0).fit(X, y)
    for stage in pipeline.rule_set_, pipeline.learner_:
        assert (stage.predict(X.to_numpy()) == y).all()
        for wrong in X[["dose", "age"]], X[["age"]], X.to_numpy()[:, :1]:
            with pytest.raises(InputError, match="columns age, dose, in order"):
                stage.predict(wrong)


def test_a_fill_that_drops_a_column_is_refused(ages):
    X, y = ages
    pipeline = DiscoveryPipeline.as_published(fill=SimpleImputer())
    with pytest.warns(UserWarning, match="Skipping"), pytest.raises(InputError, match="3 columns"):
        pipeline.fit(X.assign(empty=np.nan), y)


def test_ask_takes_numbered_columns_and_refuses_text_for_a_number(ages):
    X, y = ages
    pipeline = DiscoveryPipeline.as_published(random_state=0).fit(X.set_axis([0, 1], axis=1), y)
    assert pipeline.ask({0: 35})[0].idxmax() == "old"
    with pytest.raises(InputError, match="'0' takes a number"):
        pipeline.ask({0: "high"})


def test_each_example_meets_a_rule_of_its_class_and_classes_keep_their_shares():
    zoo = load("zoo")
    rules = RoughSetClassifier(random_state=0).fit(zoo.X, zoo.y).rule_set_
    encoding = Intervals.of(rules)
    rows, examples = (
        encoding.training_set(rules),
        encoding.examples(rules, np.random.default_rng(0)),
    )
    meets = np.isclose(examples.inputs @ (rows.inputs > 0).T, rows.inputs.sum(axis=1))
    assert (meets & (examples.labels[:, None] == rows.labels)).any(axis=1).all()
    assert examples.inputs.sum(axis=1).mean() > rows.inputs.sum(axis=1).mean() + 1
    shares = np.bincount(examples.labels) / len(examples.labels)
    assert shares == pytest.approx(rules.class_sizes / len(zoo), abs=0.005)


def test_examples_teach_the_rules_of_many_classes_better_than_single_rows():
    zoo = load("zoo")
    rules = RoughSetClassifier(random_state=0).fit(zoo.X, zoo.y).rule_set_
    copies, single = (
        (NeuralKnowledgeBase(lessons, random_state=0).fit(rules).predict(zoo.X) == zoo.y).mean()
        for lessons in ("examples", "rules")
    )
    assert copies > 0.95 > single

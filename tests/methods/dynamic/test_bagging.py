import numpy as np
from scipy.stats import poisson
from sklearn.tree import DecisionTreeClassifier

from retally import load
from retally.methods.dynamic import DynamicIntegrationClassifier, bagged_pool
from retally.methods.dynamic.bagging import BaggedTree, bootstrap_counts

# Every pattern of 14 flags: rows as alike as one-hot columns make them.
FLAGS = (np.arange(2**14)[:, None] >> np.arange(14) & 1).astype(float)


def test_counts_are_those_of_a_bootstrap_and_unrelated_between_trees_and_like_rows():
    first, second = bootstrap_counts(FLAGS, 0), bootstrap_counts(FLAGS, 1)
    shares = np.bincount(first)[:5] / len(first)
    np.testing.assert_allclose(shares, poisson.pmf(range(5), 1), atol=0.015)
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.03
    assert abs(np.corrcoef(first[::2], first[1::2])[0, 1]) < 0.04


def test_holding_rows_out_leaves_the_others_counts():
    rest = np.random.default_rng(0).permutation(len(FLAGS))[:500]
    assert (bootstrap_counts(FLAGS[rest], 3) == bootstrap_counts(FLAGS, 3)[rest]).all()


def test_a_tree_is_the_plain_tree_on_its_sample():
    pima = load("pima")
    X, y = pima.X.to_numpy(), pima.y.to_numpy()
    sample = np.repeat(np.arange(len(y)), bootstrap_counts(X, 5))
    plain = DecisionTreeClassifier(max_depth=2, random_state=5).fit(X[sample], y[sample])
    assert (BaggedTree(2, 5).fit(X, y).predict(X) == plain.predict(X)).all()


def test_a_tree_whose_sample_is_empty_learns_from_all_rows():
    X, y = np.array([[0.0], [1.0]]), np.array(["no", "yes"])
    seed = next(seed for seed in range(100) if not bootstrap_counts(X, seed).any())
    assert BaggedTree(2, seed).fit(X, y).predict(X).tolist() == ["no", "yes"]


def test_the_pool_takes_gaps_and_categories_and_its_members_differ():
    heart = load("heart")
    model = DynamicIntegrationClassifier(bagged_pool(), cv=3).fit(heart.X, heart.y)
    answers = model.explain(heart.X).answers
    assert answers.shape[1] == 15
    assert len(answers.T.drop_duplicates()) > 7
    assert (
        bagged_pool(random_state=1)["tree 1"].random_state
        != model.estimators_["tree 1"].random_state
    )

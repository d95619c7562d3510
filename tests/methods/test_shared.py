import threading

import numpy as np
import pytest

from retally.methods import shared


@pytest.mark.parametrize("n_jobs", [None, 3])
def test_threads_do_every_item_and_pass_on_an_error(n_jobs):
    done = {}
    shared.in_threads(lambda i: done.update({i: threading.get_ident()}), range(9), n_jobs)
    assert sorted(done) == list(range(9))
    assert (threading.get_ident() in done.values()) == (n_jobs is None)
    with pytest.raises(ZeroDivisionError):
        shared.in_threads(lambda i: 1 / i, range(3), n_jobs)


def test_a_tally_equals_the_loop():
    rng = np.random.default_rng(0)
    votes, weights, expected = rng.integers(3, size=(20, 5)), rng.random((20, 5)), np.zeros((20, 4))
    for row, voter in np.ndindex(votes.shape):
        expected[row, votes[row, voter]] += weights[row, voter]
    assert (shared.tally(votes, 4, weights) == expected).all()


def test_samples_keep_every_class():
    labels, rng = np.repeat([0, 1, 3], [1, 2, 50]), np.random.default_rng(0)
    for share, sizes in (0.01, [0, 1, 0, 1]), (0.3, [0, 1, 0, 15]), (0.999, [0, 1, 0, 49]):
        assert np.bincount(labels[shared.stratified_sample(labels, share, rng)]).tolist() == sizes
    drawn = shared.stratified_bootstrap(labels, rng)
    assert np.bincount(labels[drawn]).tolist() == [1, 2, 0, 50]
    assert len(set(drawn)) < len(drawn)


def test_each_gap_is_a_group_of_its_own():
    assert shared.number_groups(["b", None, "a", "b", None]).tolist() == [0, 1, 2, 0, 3]


def test_dealt_folds_keep_groups_whole_and_classes_even():
    groups = np.arange(60) // 2
    labels = groups % 3
    folds = shared.deal_folds(groups, labels, 5, np.random.default_rng(0).permutation(30))
    assert (folds[::2] == folds[1::2]).all()
    assert (np.bincount(3 * folds + labels) == 4).all()
    assert (folds != shared.deal_folds(groups, labels, 5)).any()

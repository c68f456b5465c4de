import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import log_loss

from kinlearn import SVC, LearnedMetric, NuSVC
from kinlearn.tuning.copies import copy_groups

RANDOM = np.random.default_rng(0)
THRICE = np.tile(np.arange(150), 3)


def n_groups(*given):
    return len(np.unique(copy_groups(*given)))


@pytest.mark.parametrize(
    "rows",
    [
        RANDOM.normal(size=(150, 1)),
        RANDOM.normal(size=(150, 3)).astype(np.float32),
        RANDOM.integers(100_000, size=(150, 2)) * 1.0,
        RANDOM.integers(2, size=(150, 40)) * 1.0,
        np.random.default_rng(1).permutation(np.indices([5] * 5, float).reshape(5, -1).T)[:150],
        sparse.csr_array(RANDOM.random((150, 3000)) < 0.01) * 1.0,
        np.array([f"message {n}" for n in range(150)], object),
    ],
)
def test_equal_rows_of_fine_or_many_columns_are_copies(rows):
    groups = copy_groups(rows[THRICE], (THRICE % 2).astype(str))
    assert np.array_equal(groups, groups[THRICE])
    assert len(np.unique(groups)) == 150


def test_a_fine_target_shows_the_copies_among_coarse_rows():
    rows = RANDOM.integers(3, size=(150, 2)) * 1.0
    assert n_groups(rows[THRICE], RANDOM.normal(size=150)[THRICE]) == 150


def test_equal_features_with_other_targets_are_no_copies():
    assert n_groups(RANDOM.normal(size=(150, 2))[THRICE], RANDOM.normal(size=450)) == 450


def test_repeats_of_a_few_coarse_columns_stand_alone():
    assert n_groups(RANDOM.integers(4, size=(450, 3)) * 1.0, RANDOM.integers(2, size=450)) == 450
    postcode_town_and_county = np.column_stack([THRICE, THRICE // 5, THRICE // 25]) * 1.0
    assert n_groups(postcode_town_and_county, np.sin(THRICE), [0, 1, 2]) == 450
    assert n_groups(np.eye(150)[THRICE], THRICE % 2) == 450


@pytest.mark.parametrize("model", [SVC(C=300, gamma=3), NuSVC(nu=0.1, gamma=3)])
def test_copies_do_not_make_a_machine_sure_of_itself(model):
    X = np.random.default_rng(1).normal(size=(1150, 4))
    y, X = X[:, 0] > X[:, 3], X[:, :3]
    model.set_params(probability=True, random_state=0).fit(X[THRICE], y[THRICE])
    assert log_loss(y[150:], model.predict_proba(X[150:])) < 0.71


def test_copies_do_not_teach_a_metric_that_there_is_no_noise():
    X = np.random.default_rng(1).normal(size=(150, 3))
    y, X = 2 * X[:, 0] + X[:, 2], X[:, :2]
    assert LearnedMetric().fit(X[THRICE], y[THRICE]).alpha_ > LearnedMetric().fit(X, y).alpha_

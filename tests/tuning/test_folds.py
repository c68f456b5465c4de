import warnings

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.model_selection import KFold, StratifiedKFold, TimeSeriesSplit

from kinlearn.tuning.folds import make_folds


def folds_of(cv, strata, groups=None):
    strata = np.asarray(strata)
    return make_folds(cv, strata[:, None], strata, strata, groups, np.random.RandomState(0))


def test_folds_keep_groups_whole_and_classes_even():
    groups = np.arange(600) // 3
    strata = (groups % 4 == 0).astype(int)
    folds = folds_of(5, strata, groups)
    assert_array_equal(np.sort(np.concatenate([fold.test for fold in folds])), np.arange(600))
    for fold in folds:
        assert not set(groups[fold.train]) & set(groups[fold.test])
        assert_array_equal(np.bincount(strata[fold.test]), [90, 30])


def test_a_thinned_fold_keeps_rare_classes_and_the_proportions_of_the_rest():
    strata = np.repeat([0, 1, 2], [6000, 3000, 4])
    for fold in folds_of(4, strata):
        common, half_as_common, rare = np.bincount(strata[fold.train[:300]])
        assert rare == 3
        assert 1.7 < common / half_as_common < 2.3


def test_the_count_shrinks_to_fit():
    assert len(folds_of(5, [0, 0, 0, 0, 0, 0, 1, 1, 1])) == 3
    assert len(folds_of(5, np.zeros(6, int))) == 3
    assert folds_of(5, [0, 1]) == []


def test_a_splitter_is_obeyed():
    for fold in folds_of(TimeSeriesSplit(3), np.zeros(40, int)):
        assert fold.train.max() < fold.test.min()


def test_groups_of_several_classes_spread_the_rare_one():
    groups, places = np.divmod(np.arange(200), 10)
    strata = ((places == 9) & (groups < 5)).astype(int)
    assert [strata[fold.test].sum() for fold in folds_of(5, strata, groups)] == [1] * 5


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(10))
def test_unshuffled_folds_are_those_of_a_grid_search_and_raise_no_warning(seed):
    rng = np.random.default_rng(seed)
    strata = rng.permutation(np.repeat(np.arange(4), [*rng.integers(5, 30, 3), 1 + seed]))
    for y, splitter in (strata, StratifiedKFold(5)), (0 * strata, KFold(5)):
        with warnings.catch_warnings(action="ignore"):
            expected = [(train.tolist(), test.tolist()) for train, test in splitter.split(y, y)]
        folds = make_folds(5, y, y, y, None, None)
        assert [(fold.train.tolist(), fold.test.tolist()) for fold in folds] == expected


def test_rows_without_weight_are_neither_scored_nor_counted_as_a_class():
    y, weights = np.array([0, 1, 0, 1, 0, 1]), np.array([1, 1, 0, 0, 1, 0])
    folds = make_folds(3, y, y, y, None, None, weights)
    assert [fold.test.tolist() for fold in folds] == [[4]]

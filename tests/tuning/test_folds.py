import numpy as np
from numpy.testing import assert_array_equal
from sklearn.model_selection import TimeSeriesSplit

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

import numpy as np
import pytest
from scipy import sparse

from kinlearn.stopping import Deadline
from kinlearn.tables.columns import effects
from kinlearn.tables.columns.effects import Lesson, Part, learn_effects
from kinlearn.tables.table import Relations

N = 240
EVERY = np.arange(N)


def one_hot(codes):
    size = codes.max() + 1
    return Part(codes, sparse.eye_array(size, dtype=np.float32, format="csr"), np.zeros(size, int))


def lesson_of(y, weights=None, groups=EVERY, times=None):
    return Lesson.of(y.reshape(N, -1), weights, Relations(EVERY, groups, times), Deadline())


def test_each_fold_has_the_ridge_solution_of_the_others(monkeypatch):
    monkeypatch.setattr(effects, "_PENALTY_LIMITS", (2.0, 2.0))
    monkeypatch.setattr(effects, "_TOL", 1e-5)
    random = np.random.default_rng(0)
    spelling = sparse.random_array((30, 12), density=0.3, format="csr", dtype="f4", rng=random)
    parts = [one_hot(EVERY % 17), Part(random.integers(30, size=N), spelling, EVERY[:12] % 2)]
    lesson = lesson_of(random.normal(size=(N, 2)), weights=random.uniform(0.5, 2, N))
    found = learn_effects(parts, lesson)
    X = np.hstack([part.matrix.toarray()[part.codes] for part in parts])

    def solution(rows):
        weights, y = lesson.weights[rows], lesson.targets[rows]
        weighted = X[rows].T * weights
        centred = y - np.average(y, axis=0, weights=weights)
        return np.linalg.solve(weighted @ X[rows] + 2 * np.eye(29), weighted @ centred)

    np.testing.assert_allclose(np.vstack([one.coef for one in found]), solution(EVERY), atol=1e-4)
    for fold in lesson.folds:
        expected = X[fold.test, 17:] @ solution(fold.train)[17:]
        np.testing.assert_allclose(found[1].out_of_fold[fold.test], expected, atol=1e-4)


def test_a_column_is_shrunk_as_far_as_it_is_noise():
    random = np.random.default_rng(0)
    real, noise = EVERY % 60, random.permutation(EVERY % 60)
    lesson = lesson_of(random.normal(size=60)[real])
    kept, dropped = learn_effects([one_hot(real), one_hot(noise)], lesson)
    np.testing.assert_allclose(kept.coef[real], lesson.targets, atol=0.03)
    assert np.abs(dropped.coef).max() < 0.02


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize("groups", [EVERY // 3, EVERY % 12], ids=["brief", "lasting"])
def test_no_fold_learns_from_its_own_groups_or_from_later_rows(ordered, groups):
    times = EVERY // 2 * 1.0 if ordered else None
    folds = lesson_of(np.sin(EVERY), groups=groups, times=times).folds
    assert sum(len(fold.test) for fold in folds) > 0.95 * N
    for fold in folds:
        assert not np.isin(groups[fold.train], groups[fold.test]).any()
        assert not ordered or times[fold.train].max() < times[fold.test].min()

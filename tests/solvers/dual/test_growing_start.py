"""Large problems start from samples, and hold their busiest part. Neither may change the answer."""

from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from optimality import blobs, violation
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from kinlearn import SVC, SVR, NuSVC, _core
from kinlearn.backends.cpu import costs, loops
from kinlearn.kernels import Gaussian, Linear
from kinlearn.solvers.dual import bulk_move, growing_start


@pytest.fixture
def taken(monkeypatch):
    """Let small problems take the paths of large ones, and count how often they do."""
    counts = Counter()

    def count(owner, name):
        function = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *a: counts.update([name]) or function(*a))

    monkeypatch.setattr(growing_start, "_LEAST_VARIABLES", 500)
    monkeypatch.setattr(growing_start, "_LEAST_COARSE_VARIABLES", 500)
    monkeypatch.setattr(growing_start, "_FIRST_SAMPLE", 300)
    monkeypatch.setattr(bulk_move, "_LEAST_BAND", 100)
    monkeypatch.setattr(costs, "WORKING_SIZE", 128)
    monkeypatch.setattr(costs, "LARGEST_BLOCK", 200)
    count(growing_start._Growth, "finish")
    count(growing_start._Growth, "refine")
    count(bulk_move, "_change")
    count(loops, "stored_squares")
    return counts


def assert_optimal_on_any_threads(model, X, y, weights=None):
    one, two = (clone(model).set_params(n_jobs=n).fit(X, y, weights) for n in (1, 2))
    assert violation(one, one.kernel_(X), y, weights) <= one.kkt_violation_ + 1e-9 <= 1e-3
    assert_array_equal(two.dual_coef_, one.dual_coef_)


@pytest.mark.parametrize(
    ("model", "classes"),
    [
        (SVC(C=3), 2),
        (SVC(C=3, cache_size=0.1), 2),
        (SVC(), 3),
        (SVC(multi_class="ovr"), 3),
        (SVR(), 3),
        (SVC(kernel=Gaussian() + 0.001 * Linear()), 2),
    ],
    ids=str,
)
def test_wide_rows_start_in_coarse_values(model, classes, taken):
    X, y = blobs(1500, 130, classes)
    assert_optimal_on_any_threads(model, X.astype("f4"), y)
    # Bytes hold distances alone, and a sum with a linear kernel needs products too.
    has_codec = _core.LEVELS_PAY if isinstance(model.kernel, str) else _core.SHORTS_PAY
    assert bool(taken["refine"]) == has_codec


@pytest.mark.parametrize(
    ("model", "classes"), [(SVC(), 2), (SVC(class_weight={0: 3}), 4), (SVR(), 3)], ids=str
)
@pytest.mark.parametrize("spread", [0, 1])
def test_overlapping_rows_go_to_their_bounds_together(model, classes, spread, taken):
    X, y = blobs(2000, 2, classes)
    rng = np.random.default_rng(0)
    X += rng.normal(size=X.shape)
    assert_optimal_on_any_threads(model, X, y, rng.lognormal(0, spread, len(y)))
    assert taken["finish"]
    assert taken["_change"]


@pytest.mark.parametrize("model", [SVC(C=100), SVC(C=np.inf), SVR(C=100), NuSVC(nu=0.1)], ids=str)
def test_free_variables_are_held_if_there_is_room(model, taken):
    X, y = blobs(1200, 20)
    assert_optimal_on_any_threads(clone(model).set_params(cache_size=0.1), X, y)
    assert not taken["stored_squares"]
    assert_optimal_on_any_threads(model, X, y)
    assert taken["stored_squares"]


def test_a_class_that_no_sample_has_is_still_learned(taken):
    X, _ = blobs(3000, 3)
    y = np.arange(3000) == 7
    assert_optimal_on_any_threads(SVC(class_weight="balanced"), X, y)
    assert taken["finish"]


@pytest.mark.parametrize("max_iter", range(1, 300, 20))
def test_a_start_that_is_cut_short_is_feasible_and_reports_its_violation(max_iter, taken):
    X, y = blobs(3000, 2)
    X += np.random.default_rng(0).normal(size=X.shape)
    with pytest.warns(ConvergenceWarning):
        model = SVC(max_iter=max_iter).fit(X, y)
    assert model.n_iter_[0] == max_iter
    assert violation(model, model.kernel_(X), y) == pytest.approx(model.kkt_violation_)
    # Coefficients of 0 have an objective of 0, and no move may do worse.
    coef = model.dual_coef_[0]
    assert coef @ model.kernel_(model.support_vectors_) @ coef / 2 < np.abs(coef).sum()


def test_free_support_vectors_of_wide_rows_take_few_passes():
    X, y = blobs(6000, 200)
    before = _core.work_done()
    model = SVC(C=10).fit(X, y)
    done = {name: total - before[name] for name, total in _core.work_done().items()}
    one_pass = len(X) * len(model.support_)
    assert (np.abs(model.dual_coef_) < 10).sum() > 2000
    assert done["int8"] + done["int16"] + done["float32"] + done["float64"] < 3 * one_pass

"""A fit can be watched and stopped, and runs anywhere."""

import gc
import multiprocessing
import signal
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from optimality import blobs, violation
from sklearn.exceptions import ConvergenceWarning

from kinlearn import SVC, SVR, OneClassSVM


@pytest.mark.parametrize("kind", [SVC, SVR, OneClassSVM])
def test_max_iter_leaves_a_feasible_model(kind):
    X, y = blobs(200, classes=3)
    with pytest.warns(ConvergenceWarning, match="max_iter=5"):
        model = kind(max_iter=5).fit(X, y)
    assert np.all(model.n_iter_ == 5)
    assert model.fit_status_ == 1
    assert model.kkt_violation_ == pytest.approx(violation(model, model.kernel_(X), y))


def test_time_limit_leaves_a_usable_model():
    X, y = blobs(3000, classes=3)
    X[:, :3] += 3 * np.eye(3)[y]
    with pytest.warns(ConvergenceWarning, match="time_limit") as caught:
        model = SVC(time_limit=1e-9, cache_size=1, probability=True).fit(X, y)
    assert any("too confident" in str(warning.message) for warning in caught)
    assert model.score(X, y) > 0.6
    assert model.predict_proba(X).shape == (3000, 3)


def test_a_tolerance_below_rounding_ends_with_a_warning():
    with pytest.warns(ConvergenceWarning, match="no more progress"):
        SVC(tol=1e-300).fit(*blobs(30))


def test_progress_is_shown_only_when_asked_for(capsys):
    SVC().fit(*blobs(100))
    assert capsys.readouterr() == ("", "")
    SVC(verbose=True, probability=True).fit(*blobs(100, classes=3))
    assert "100%" in capsys.readouterr().err


def test_an_interrupted_fit_can_be_done_again():
    X, y = blobs(200_000, width=30)
    model = SVC(C=1000)
    timer = threading.Timer(0.3, signal.raise_signal, [signal.SIGINT])
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, y)
    assert model.fit(X[:100], y[:100]).kkt_violation_ <= model.tol


def test_an_error_in_a_kernel_function_comes_through():
    def broken(A, B):
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        SVC(kernel=broken).fit(*blobs(30))


def test_threads_share_a_model():
    X, y = blobs(2000, classes=3)
    expected = SVC().fit(X, y).predict(X)
    with ThreadPoolExecutor(4) as pool:
        for labels in pool.map(SVC().fit(X, y).predict, [X] * 8):
            assert_array_equal(labels, expected)


def coefficients():
    return SVC(n_jobs=2).fit(*blobs(2000, classes=3)).dual_coef_


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork here")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_fits():
    expected = coefficients()
    context = multiprocessing.get_context("fork")
    child = context.Process(target=lambda: assert_array_equal(coefficients(), expected))
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_changing_the_input_afterwards_changes_nothing():
    X, y = blobs(100)
    expected, queries = SVC().fit(X, y).decision_function(X), X.copy()
    model = SVC().fit(X, y)
    X[:], y[:] = 0, 0
    assert_array_equal(model.decision_function(queries), expected)


def test_a_fit_leaves_nothing_behind():
    X, y = blobs(600, width=200)
    SVC().fit(X, y).predict(X)
    gc.disable()
    tracemalloc.start()
    for _ in range(5):
        SVC().fit(X, y).predict(X)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    gc.enable()
    assert held < X.nbytes / 4

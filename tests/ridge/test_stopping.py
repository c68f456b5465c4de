"""Every long step of a ridge fit looks at the deadline, and a late fit is still a model."""

import threading
from dataclasses import dataclass, field
from itertools import count

import numpy as np
import pytest

from kinlearn import KernelRidge, kernels
from kinlearn.solvers.ridge import cholesky, least_squares, solve, system
from kinlearn.stopping import Deadline, Stop

RANDOM = np.random.default_rng(2)
X = RANDOM.normal(size=(500, 3))
X = X[X[:, 0].argsort()]
Y = np.sin(X[:, 0]) + 5 + 0.05 * RANDOM.normal(size=500)


@dataclass(frozen=True)
class AfterLooks(Deadline):
    """A deadline that passes once it has been looked at so many times."""

    looks: count = field(default_factory=count)

    def passed(self):
        return next(self.looks) >= self.at


@pytest.fixture(params=["float64 factor", "float32 factor", "conjugate gradients", "least squares"])
def model(request, monkeypatch):
    monkeypatch.setattr(cholesky, "_PANEL", 100)
    monkeypatch.setattr(least_squares, "_MOST_ROWS", 100)
    monkeypatch.setattr(solve, "_FIRST_SAMPLE", 100)
    monkeypatch.setattr(solve, "_GRACE", 1e-300)
    if request.param == "conjugate gradients":
        monkeypatch.setattr(solve, "DIRECT_UP_TO", 499)
    kernel = "sigmoid" if request.param == "least squares" else "rbf"
    tol = 1e-3 if request.param == "float32 factor" else 1e-8
    return KernelRidge(0.1, kernel=kernel, gamma=0.1, tol=tol, fit_intercept=True, n_jobs=1)


def test_a_fit_ends_at_the_first_look_after_its_deadline(model):
    never = AfterLooks()
    assert model.fit_by(never, X, Y) is Stop.CONVERGED
    n_looks = next(never.looks)
    assert n_looks > 8
    for allowed in range(0, n_looks, 1 + n_looks // 8):
        deadline = AfterLooks(allowed)
        assert model.fit_by(deadline, X, Y) is Stop.DEADLINE
        assert next(deadline.looks) == allowed + 1
        assert model.score(X, Y) > 0.6
        misses = Y - model.predict(X) - 0.1 * model.dual_coef_
        assert np.linalg.norm(misses) / np.linalg.norm(Y - Y.mean()) == pytest.approx(
            model.residual_, abs=1e-9
        )


def test_a_fit_that_starts_late_computes_few_values(monkeypatch):
    monkeypatch.setattr(solve, "_GRACE", 1e-300)
    monkeypatch.setattr(system, "_WORK_AT_A_TIME", 1)
    sizes = []

    def kernel(A, B):
        sizes.append(len(A) * len(B))
        return kernels.Gaussian(0.5)(A, B)

    rows = np.random.default_rng(0).normal(size=(20_000, 2))
    model = KernelRidge(kernel=kernels.Function(kernel))
    assert model.fit_by(Deadline(0), rows, np.sin(rows[:, 0])) is Stop.DEADLINE
    assert sum(sizes) < 500_000
    assert model.score(rows[:50], np.sin(rows[:50, 0])) > 0.9


def test_a_late_fit_on_explicit_features_takes_a_fair_sample(monkeypatch):
    monkeypatch.setattr(least_squares, "_MOST_ROWS", 50)
    rows, model = X * [1, 1e9, 1], KernelRidge(fit_intercept=True)
    assert model.fit_by(Deadline(0), rows, Y) is Stop.DEADLINE
    assert model.score(rows, Y) > 0.5


@pytest.mark.parametrize(("n_jobs", "is_function"), [(1, False), (2, True)])
def test_the_preconditioner_starts_no_thread_that_it_should_not(n_jobs, is_function, monkeypatch):
    monkeypatch.setattr(solve, "DIRECT_UP_TO", 0)
    monkeypatch.setattr(threading.Thread, "start", None)
    rows, kernel = np.random.default_rng(0).normal(size=(1100, 2)), kernels.Gaussian(0.5)
    model = KernelRidge(kernel=kernels.Function(kernel) if is_function else kernel, n_jobs=n_jobs)
    assert model.fit(rows, rows[:, 0]).n_iter_ > 1

"""Sixteen threads give the answers of one, to the last bit, however few cores there are."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from optimality import blobs
from scipy import sparse
from sklearn.base import clone

from kinlearn import SVC, SVR, KNeighborsRegressor, MutualNeighborsClassifier, OneClassSVM, backends
from kinlearn.kernels import Gaussian, Linear, Spectrum


@pytest.fixture(autouse=True)
def _as_many_threads_as_asked_for(monkeypatch):
    monkeypatch.setattr(backends, "thread_count", lambda n_jobs: n_jobs or 1)


def texts(n):
    X, y = blobs(n, width=30)
    return ["".join(row) for row in np.where(X > 0, "a", "b")], y


def thin(n):
    X, y = blobs(n, width=400)
    return sparse.csr_array(X * (X > 2.2)), y


@pytest.mark.parametrize(
    ("model", "data"),
    [
        (SVC(), lambda: blobs(5000)),
        (SVC(), lambda: blobs(1500, classes=7)),
        (SVC(cache_size=2), lambda: blobs(900, width=300, classes=3)),
        (SVC(kernel=Gaussian() + 0.1 * Linear()), lambda: blobs(1500, width=8)),
        (SVC(kernel=Spectrum(4)), lambda: texts(500)),
        (SVR(), lambda: blobs(2500)),
        (OneClassSVM(), lambda: thin(900)),
        (MutualNeighborsClassifier(max_neighbors=20), lambda: blobs(3000)),
        (KNeighborsRegressor(3), lambda: blobs(4200, width=70)),
        (KNeighborsRegressor(3), lambda: thin(900)),
    ],
    ids=lambda value: repr(value) if hasattr(value, "fit") else "",
)
def test_sixteen_threads_change_no_answer(model, data):
    X, y = data()
    one, many = (clone(model).set_params(n_jobs=n).fit(X, y) for n in (1, 16))
    methods = [m for m in ("predict", "decision_function", "predict_proba") if hasattr(one, m)]
    for method in methods:
        assert_array_equal(getattr(many, method)(X), getattr(one, method)(X))

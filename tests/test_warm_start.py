"""A warm start changes how long a fit takes, and never its model."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from optimality import blobs
from sklearn.base import clone

import kinlearn as kl

MODELS = [
    *(kind(tol=1e-7) for kind in (kl.SVC, kl.SVR, kl.NuSVC, kl.NuSVR, kl.OneClassSVM)),
    kl.SVC(multi_class="ovr", tol=1e-7),
    *(kind(tol=1e-11) for kind in (kl.LinearSVC, kl.LogisticRegression, kl.RidgeRegression)),
    kl.LinearSVR(tol=1e-11, loss="squared_epsilon_insensitive", epsilon=0.1),
]


def values(model, X):
    return getattr(model, "decision_function", model.predict)(X)


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_whatever_has_changed_the_model_is_that_of_a_cold_fit(model):
    warm = clone(model).set_params(warm_start=True)
    name = "C" if "C" in model.get_params() else "nu"
    steps = [(300, 4, 3, 0.3), (300, 4, 3, 0.6), (360, 4, 3, 0.4), (90, 4, 3, 0.4), (90, 5, 2, 0.4)]
    for n_rows, width, classes, setting in steps:
        X, y = (part[:n_rows] for part in blobs(360, width, classes))
        cold = clone(model).set_params(**{name: setting}).fit(X, y)
        warm.set_params(**{name: setting}).fit(X, y)
        assert_allclose(values(warm, X), values(cold, X), atol=2e-4)


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_the_same_problem_again_takes_fewer_steps(model):
    X, y = blobs(300, classes=3)
    warm = clone(model).set_params(warm_start=True).fit(X, y)
    first = np.sum(warm.n_iter_)
    assert np.sum(warm.fit(X, y).n_iter_) <= first / 2

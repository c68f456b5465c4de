"""The nu machines: optimal by their definition, and the same model as scikit-learn's."""

import numpy as np
import pytest
from formulas import FORMULAS, literal_matrix
from numpy.testing import assert_allclose, assert_array_equal
from optimality import blobs, violation
from scipy import sparse
from sklearn import svm

from kinlearn import SVR, NuSVC, NuSVR
from kinlearn.kernels import Spectrum

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("name", sorted(set(FORMULAS) - {"sigmoid"}))
@pytest.mark.parametrize(
    "machine", [NuSVC(), NuSVC(multi_class="ovr"), NuSVR(nu=0.3, C=3)], ids=repr
)
def test_every_kernel_reaches_the_optimum(name, machine):
    (X, y), (kernel, formula) = blobs(75, classes=3), FORMULAS[name]
    X, weights = np.abs(X) + 3 * np.eye(4)[y], np.random.default_rng(0).uniform(0.8, 1.2, 75)
    model = machine.set_params(kernel=kernel).fit(X, y, weights)
    assert model.kkt_violation_ <= model.tol
    assert violation(model, literal_matrix(formula, X, X), y, weights) <= model.tol + 1e-9


@pytest.mark.parametrize("nu", [0.05, 0.3, 0.8])
@pytest.mark.parametrize("n_rows", [200, 3000])
def test_nu_lies_between_the_shares_of_errors_and_of_support_vectors(nu, n_rows):
    X, y = blobs(n_rows, width=12)
    model = NuSVC(nu=nu).fit(X, y)
    assert violation(model, model.kernel_(X), y) <= model.tol + 1e-9
    inside = (2 * y - 1) * model.decision_function(X) < 1 - model.tol
    assert inside.mean() <= nu <= len(model.support_) / n_rows
    model = NuSVR(nu=nu).fit(X, y := np.sin(X[:, 0]) + y)
    assert violation(model, model.kernel_(X), y) <= model.tol + 1e-9
    assert (np.abs(model.dual_coef_) == model.C).sum() <= nu * n_rows <= len(model.support_)


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix])
@pytest.mark.parametrize("classes", [2, 4])
def test_it_is_the_model_of_scikit_learn(form, classes):
    X, y = blobs(160, classes=classes)
    for name, answer in ("NuSVC", "decision_function"), ("NuSVR", "predict"):
        ours, theirs = (
            kind(tol=1e-7).fit(form(X), y) for kind in (globals()[name], getattr(svm, name))
        )
        assert_array_equal(ours.support_, theirs.support_)
        assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-3)
        assert_allclose(getattr(ours, answer)(form(X)), getattr(theirs, answer)(form(X)), atol=1e-3)


def test_nu_svr_is_an_svr_with_the_tube_that_it_found():
    X, _ = blobs(150)
    model = NuSVR(tol=1e-8).fit(X, y := np.sin(X[:, 0]))
    on_edge = model.support_[np.abs(model.dual_coef_[0]) < 1]
    tube = np.abs(y - model.predict(X))[on_edge].mean()
    assert_allclose(SVR(epsilon=tube, tol=1e-8).fit(X, y).predict(X), model.predict(X), atol=1e-6)


def test_strings_and_probabilities():
    words, labels = [f"{'xy'[i % 2] * 3}{i**3}" for i in range(60)], np.arange(60) % 2
    model = NuSVC(kernel=Spectrum(), probability=True, random_state=0).fit(words, labels)
    assert_array_equal(model.predict_proba(words).argmax(axis=1), labels)


@pytest.mark.parametrize("scheme", ["ovo", "ovr"])
@pytest.mark.parametrize("absent", [0, 1, 2])
def test_a_class_with_no_weight_is_never_predicted(scheme, absent):
    X, y = blobs(90, classes=3)
    model = NuSVC(multi_class=scheme).fit(X, y, y != absent)
    assert set(model.predict(X)) == {0, 1, 2} - {absent}


def test_a_nu_that_cannot_be_met_is_named():
    X, y = blobs(100)
    with pytest.raises(ValueError, match=r"nu is infeasible.*at most 0\.2,"):
        NuSVC(nu=0.3).fit(X, np.arange(100) < 10)
    with pytest.raises(ValueError, match="no margin is left"):
        NuSVC(nu=0.05, kernel="linear").fit(X[:, :1], y)


def test_a_calibration_fold_with_no_margin_does_not_stop_the_fit():
    random = np.random.default_rng(9)
    X = random.normal(size=(80, 2))
    y = X[:, 0] + 0.7 * random.normal(size=80) > 0
    model = NuSVC(kernel="linear", probability=True, random_state=0).fit(X, y)
    assert np.mean((model.predict_proba(X)[:, 1] - y) ** 2) < 0.16

"""The same script gives the same model as in scikit-learn."""

import inspect

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from optimality import blobs
from scipy import sparse
from sklearn import svm
from sklearn.base import clone
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import kinlearn
from kinlearn import SVC, SVR, NuSVC, NuSVR, OneClassSVM
from kinlearn.kernels import Gaussian, Spectrum, Subsequence, WeightedDegree

NAMES = ["SVC", "SVR", "OneClassSVM", "NuSVC", "NuSVR"]


def dense(values):
    return values.toarray() if sparse.issparse(values) else values


def both(name, X, y, weights=None, **params):
    params["tol"] = 1e-6
    return [getattr(library, name)(**params).fit(X, y, weights) for library in (kinlearn, svm)]


@pytest.mark.parametrize("name", NAMES)
def test_every_parameter_has_the_same_default(name):
    ours, theirs = (inspect.signature(getattr(lib, name)).parameters for lib in (kinlearn, svm))
    differing = {key for key in theirs if ours[key].default != theirs[key].default}
    assert differing <= {"break_ties", "cache_size", "probability"}


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
@pytest.mark.parametrize(
    ("name", "classes"), [("SVC", 2), ("SVC", 4), ("SVR", 5), ("OneClassSVM", 1)]
)
def test_attributes_and_decisions_match(name, classes, kernel, form):
    X, y = blobs(160, classes=classes)
    X, queries = form(X[:120] + 0.5), form(X[120:])
    ours, theirs = both(name, X, y[:120], kernel=kernel)
    assert 0 < len(theirs.support_) < 120
    assert_array_equal(ours.support_, theirs.support_)
    assert_array_equal(ours.n_support_, theirs.n_support_)
    assert np.shape(ours.n_iter_) == np.shape(theirs.n_iter_)
    assert (ours.shape_fit_, ours.fit_status_) == (theirs.shape_fit_, theirs.fit_status_)
    for attribute in ["support_vectors_", "dual_coef_", "intercept_", "coef_", "offset_"]:
        assert hasattr(ours, attribute) == hasattr(theirs, attribute)
        if hasattr(theirs, attribute):
            mine, expected = getattr(ours, attribute), getattr(theirs, attribute)
            assert sparse.issparse(mine) == sparse.issparse(expected)
            assert_allclose(dense(mine), dense(expected), atol=5e-3, strict=True)
    for method in ["predict"] if name == "SVR" else ["decision_function"]:
        assert_allclose(getattr(ours, method)(queries), getattr(theirs, method)(queries), atol=1e-3)


@pytest.mark.parametrize("shape", ["ovr", "ovo"])
@pytest.mark.parametrize("class_weight", [None, "balanced", {0: 3.0}])
def test_weights_and_votes_match(shape, class_weight):
    X, y = blobs(1500, classes=5)
    y, weights = np.minimum(y, 3), np.random.default_rng(0).uniform(0.5, 2, 1000)
    params = {"gamma": 0.3, "break_ties": False, "class_weight": class_weight}
    ours, theirs = both("SVC", X[:1000], y[:1000], weights, decision_function_shape=shape, **params)
    assert_allclose(ours.class_weight_, theirs.class_weight_)
    assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-3)
    assert_array_equal(ours.predict(X), theirs.predict(X))


def test_one_vs_all_is_a_machine_for_each_class():
    X, y = blobs(200, classes=3)
    model = SVC(multi_class="ovr", tol=1e-6).fit(X, y)
    expected = [svm.SVC(tol=1e-6).fit(X, y == code).decision_function(X) for code in range(3)]
    assert model.dual_coef_.shape == (3, len(model.support_))
    assert_allclose(model.decision_function(X), np.transpose(expected), atol=1e-3)
    assert_array_equal(model.predict(X), np.argmax(expected, axis=0))


@pytest.mark.parametrize("kind", [SVC, SVR, OneClassSVM])
def test_a_matrix_or_a_function_gives_the_model_of_its_kernel(kind):
    X, y = blobs(300, classes=3)
    X, y, queries = X[:250], y[:250], X[250:]
    method = "predict" if kind is SVR else "decision_function"
    expected = getattr(kind(gamma=0.25, tol=1e-9).fit(X, y), method)(queries)
    matrix = kind(kernel="precomputed", tol=1e-9).fit(rbf_kernel(X), y)
    assert_allclose(getattr(matrix, method)(rbf_kernel(queries, X)), expected, atol=1e-6)
    function = kind(kernel=rbf_kernel, tol=1e-9).fit(X, y)
    assert_allclose(getattr(function, method)(queries), expected, atol=1e-6)


def test_a_function_may_take_any_objects():
    def shared(A, B):
        return [[len(a & b) for b in B] for a in A]

    model = SVC(kernel=shared).fit([{1, 2}, {2}, {5}, {5, 6}], [0, 0, 1, 1])
    assert model.predict([{2, 9}, {5}]).tolist() == [0, 1]


@pytest.mark.parametrize("kernel", [Spectrum(2), Subsequence(2), WeightedDegree(2)], ids=repr)
@pytest.mark.parametrize("kind", [SVC, SVR, OneClassSVM])
def test_strings_give_the_model_of_their_matrix(kind, kernel):
    rng = np.random.default_rng(0)
    texts = ["".join(rng.choice(list("abc"), 8)) for _ in range(80)]
    y = [int(text.count("a") > 2) for text in texts]
    method = "predict" if kind is SVR else "decision_function"
    model = kind(kernel=kernel, tol=1e-9).fit(pd.Series(texts), y)
    matrix = kind(kernel="precomputed", tol=1e-9).fit(kernel(texts), y)
    assert_allclose(
        getattr(model, method)(texts), getattr(matrix, method)(kernel(texts)), atol=1e-6
    )


def test_kernel_parameters_can_be_searched_in_a_pipeline():
    texts, y = ["abab", "baba", "ababab", "aabb", "bbaa", "aaabbb"] * 2, [0, 0, 0, 1, 1, 1] * 2
    pipeline = make_pipeline(SVC(kernel=Spectrum()))
    search = GridSearchCV(pipeline, {"svc__kernel__length": [1, 2]}, cv=2).fit(texts, y)
    assert search.best_params_ == {"svc__kernel__length": 2}


def test_the_kernel_is_copied_at_fit():
    X, y = blobs(40)
    model = SVC(kernel=Gaussian(), gamma=99).fit(X, y)
    before = model.decision_function(X)
    model.set_params(kernel__gamma=5)
    assert model.kernel_.gamma == pytest.approx(1 / (4 * X.var()))
    assert_array_equal(model.decision_function(X), before)


def test_feature_names_are_kept_and_checked():
    X, y = blobs(40, width=2)
    frame = pd.DataFrame(X, columns=["a", "b"])
    model = SVC(probability=True).fit(frame, y)
    assert model.feature_names_in_.tolist() == ["a", "b"]
    with pytest.raises(ValueError, match="feature names"):
        model.predict(frame[["b", "a"]])


INFEASIBLE = {"check_class_weight_classifiers": "no nu is feasible with a class weight of 1e-7"}
MACHINES = [SVC(), SVC(multi_class="ovr"), SVC(kernel="precomputed"), NuSVC()]


@parametrize_with_checks(
    [*MACHINES, SVR(), NuSVR(), OneClassSVM()],
    expected_failed_checks=lambda model: INFEASIBLE if isinstance(model, NuSVC) else {},
)
def test_scikit_learn_conventions(estimator, check):
    if "sample_weight_equivalence" in repr(check):
        estimator = clone(estimator).set_params(tol=1e-12)
        # Its classes are too unequal for the default nu.
        estimator.set_params(**{"nu": 0.2} if isinstance(estimator, NuSVC) else {})
    check(estimator)


def test_a_function_gets_rows_of_the_type_given():
    X, y = blobs(60)
    K, ids = rbf_kernel(X), np.arange(60)
    expected = SVC(kernel="precomputed").fit(K, y).decision_function(K)
    by_index = SVC(kernel=lambda a, b: K[np.ix_(a, b)]).fit(ids, y)
    assert_allclose(by_index.decision_function(ids), expected)
    rows = sparse.csr_matrix(X)
    starred = SVC(kernel=lambda A, B: A * B.T).fit(rows, y)
    assert_array_equal(starred.predict(rows), SVC(kernel="linear").fit(X, y).predict(X))


def test_parameters_can_be_copied_from_scikit_learn():
    model = SVC(**svm.SVC().get_params()).fit(*blobs(30))
    assert not hasattr(model, "predict_proba")

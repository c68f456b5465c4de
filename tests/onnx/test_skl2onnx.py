"""ONNX Runtime gives kinlearn's labels, and its values to 1e-6."""

import numpy as np
import pandas as pd
import pytest
from formulas import FORMULAS
from numpy.testing import assert_allclose, assert_array_equal
from onnxruntime import InferenceSession
from optimality import blobs
from scipy import sparse
from skl2onnx import to_onnx
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import (
    AdaBoostClassifier,
    BaggingClassifier,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import kinlearn as kl
import kinlearn.onnx
from kinlearn.ridge.local.cells import MOST_CELLS

MODELS = [
    kl.SVC(),
    kl.SVC(kernel="linear"),
    kl.SVC(probability=True, random_state=0),
    kl.SVC(probability=True, multi_class="ovr", class_weight={"a": 5}, random_state=0),
    kl.SVC(break_ties=False, decision_function_shape="ovo"),
    kl.SVCCV(Cs=[1], gammas=[0.2], cv=2),
    kl.NuSVC(),
    kl.SVR(),
    kl.SVR(epsilon=100),
    kl.SVRCV(Cs=[1], gammas=[0.2], cv=2),
    kl.NuSVR(),
    kl.OneClassSVM(),
    kl.KernelRidge(kernel="rbf"),
    kl.KernelRidge(fit_intercept=True),
    kl.ridge.KernelRidgeClassifier(),
    kl.LocalKernelRidge(),
    kl.ridge.LocalKernelRidgeClassifier(max_centers=50),
    kl.LinearSVC(),
    kl.LinearSVR(),
    kl.LogisticRegression(),
    kl.RidgeRegression(),
    kl.LandmarkSVC(landmarks=20, random_state=0),
    kl.LandmarkRidge(landmarks=20, random_state=0),
    make_pipeline(kl.Landmarks(landmarks=20, random_state=0), kl.LinearSVC()),
    make_pipeline(StandardScaler(), kl.LearnedMetric(random_state=0), kl.SVC()),
    make_pipeline(kl.LearnedMetric(random_state=0), kl.KernelRidge(kernel="exponential")),
]


def assert_exports(model, queries, tolerance=1e-6):
    session = InferenceSession(to_onnx(model, queries[:1]).SerializeToString())
    *labels, values = session.run(None, {"X": queries})
    method = next(m for m in ("predict_proba", "decision_function", "predict") if hasattr(model, m))
    expected = getattr(model, method)(queries)
    assert_allclose(values, expected.reshape(len(queries), -1), atol=tolerance, rtol=0)
    assert bool(labels) != is_regressor(model)
    for found in labels:
        assert_array_equal(found, model.predict(queries))


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_every_model(model, classes):
    X, codes = blobs(500, classes=classes)
    y = np.array(list("abcd"))[codes] if is_classifier(model) else np.sin(3 * X[:, 0]) + codes
    assert_exports(clone(model).fit(X[:400], y[:400]), 1.5 * X[400:])


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("name", sorted(set(FORMULAS) - {"function"}))
def test_every_kernel(name, form):
    X, y = blobs(120, classes=3)
    X = X.clip(0)
    assert_exports(kl.SVC(kernel=FORMULAS[name][0]).fit(form(X[:90]), y[:90]), X[90:])


def test_rows_far_from_the_origin_several_targets_and_float32():
    X, y = blobs(120)
    assert_exports(kl.SVC().fit(X[:90] + 1e7, y[:90] == 1), X[90:] + 1e7)
    assert_exports(kl.KernelRidge(kernel="laplacian").fit(X, X[:, :2]), 2 * X)
    assert_exports(kl.SVC().fit(X, y), X.astype(np.float32), 1e-5)


def test_a_rough_kernel_at_its_own_rows_in_clusters_far_apart():
    """The expanded square would cancel here, and the root would magnify what was left."""
    X, y = blobs(700)
    X[::2] += 1e5
    model = kl.KernelRidge(0.01, kernel=kl.kernels.Exponential(1.0, power=0.3)).fit(X, y)
    assert_exports(model, X, 1e-9)


@pytest.mark.parametrize("max_centers", [None, 3_000])
def test_local_ridge_with_cells(max_centers):
    X = np.random.default_rng(0).normal(size=(6_500, 2))
    y = np.column_stack([np.sin(9 * X[:, 0]) * np.cos(7 * X[:, 1]), np.sin(11 * X[:, 1])])
    model = kl.LocalKernelRidge(0.1, gamma=2.0, max_centers=max_centers).fit(X[:6_000], y[:6_000])
    assert len(model.cell_centers_) > MOST_CELLS
    assert model.share_.all()
    assert_exports(model, np.vstack([X[5_900:], 1e3 * X[:5]]), 1e-9)
    session = InferenceSession(to_onnx(model, X[:1]).SerializeToString())
    assert session.run(None, {"X": X[:0]})[0].shape == (0, 2)
    assert np.isnan(session.run(None, {"X": np.nan * X[:1]})[0]).all()


@pytest.mark.parametrize("kernel", ["spectrum", "precomputed", FORMULAS["function"][0]])
def test_what_is_no_formula_of_the_rows_is_refused_by_name(kernel):
    X = ["aab", "abb", "bbb", "aaa"] if kernel == "spectrum" else np.eye(4)
    model = kl.SVC(kernel=kernel).fit(X, [0, 1, 1, 0])
    with pytest.raises(
        ValueError, match=r"(Spectrum|Precomputed|Function)(.|\n)*cannot be exported"
    ):
        to_onnx(model, np.array(X)[:1])


def test_the_option_that_scripts_pass_and_coefficients_set_by_hand():
    X, y = blobs(60)
    model = make_pipeline(StandardScaler(), kl.LogisticRegression()).fit(X, y)
    model[-1].coef_ = model[-1].coef_.astype(np.float32)
    for each in (model, model[-1]):
        graph = to_onnx(each, X[:1], options={"zipmap": False}).SerializeToString()
        assert_allclose(InferenceSession(graph).run(None, {"X": X})[1], each.predict_proba(X))


@pytest.mark.parametrize("kernel", ["linear", "poly", 3 * kl.kernels.Polynomial(2, 1.0)])
def test_ridge_on_unscaled_columns(kernel):
    X, y = blobs(120)
    X[:, 0] *= 1e7
    assert_exports(kl.KernelRidge(kernel=kernel, fit_intercept=True).fit(X[:90], y[:90]), X[90:])


@pytest.mark.parametrize("name", sorted(set(FORMULAS) - {"function"}))
@pytest.mark.parametrize("classes", [2, 3])
def test_a_batch_of_no_rows(name, classes):
    X, y = blobs(40, classes=classes)
    model = kl.SVC(kernel=FORMULAS[name][0], probability=classes == 3).fit(X.clip(0), y)
    session = InferenceSession(to_onnx(model, X[:1]).SerializeToString())
    labels, values = session.run(None, {"X": X[:0]})
    assert labels.shape == (0,)
    assert values.shape == (0, 1 if classes == 2 else 3)


LOGISTIC, LINEAR = kl.LogisticRegression(), kl.LinearSVC()
WRAPPED = [
    CalibratedClassifierCV(LOGISTIC, cv=2),
    CalibratedClassifierCV(kl.SVC(), cv=2, ensemble=False),
    CalibratedClassifierCV(kl.SVC(probability=True, random_state=0), cv=2),
    CalibratedClassifierCV(kl.SVCCV(Cs=[1], gammas=[0.2], cv=2), cv=2),
    CalibratedClassifierCV(make_pipeline(StandardScaler(), LOGISTIC), cv=2),
    CalibratedClassifierCV(GridSearchCV(LINEAR, {"C": [1]}, cv=2), cv=2),
    CalibratedClassifierCV(OneVsRestClassifier(LOGISTIC), cv=2),
    OneVsOneClassifier(LINEAR),
    OneVsOneClassifier(LOGISTIC),
    OneVsOneClassifier(make_pipeline(StandardScaler(), kl.SVC())),
    OneVsRestClassifier(LINEAR),
    OneVsRestClassifier(LOGISTIC),
    OneVsRestClassifier(kl.LandmarkSVC(landmarks=20, random_state=0)),
    BaggingClassifier(LOGISTIC, 3, random_state=0),
    AdaBoostClassifier(LINEAR, n_estimators=3, random_state=0),
    AdaBoostClassifier(LOGISTIC, n_estimators=3, random_state=0),
    VotingClassifier([("a", LINEAR), ("b", kl.SVC()), ("c", LOGISTIC)], flatten_transform=False),
    StackingClassifier([("a", LINEAR), ("b", kl.SVC())], LOGISTIC, cv=2),
    StackingClassifier([("a", LINEAR), ("b", "drop"), ("c", LOGISTIC)], LOGISTIC, cv=2),
    StackingClassifier([("a", LOGISTIC)], LOGISTIC, cv=2, stack_method="decision_function"),
    StackingClassifier([("a", LOGISTIC)], LINEAR, cv=2),
    GridSearchCV(kl.SVC(), {"C": [1]}, cv=2),
]


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("wrapper", WRAPPED, ids=lambda wrapper: type(wrapper).__name__)
def test_inside_scikit_learn_s_wrappers(wrapper, classes):
    X, y = blobs(200, classes=classes)
    X = X.astype(np.float32)
    model = clone(wrapper).fit(X[:120], y[:120])
    session = InferenceSession(to_onnx(model, X[:1]).SerializeToString())
    labels, second = session.run(None, {"X": 2 * X})
    assert_array_equal(labels.ravel(), model.predict(2 * X))
    if hasattr(model, "predict_proba"):
        assert_allclose(pd.DataFrame(second), model.predict_proba(2 * X), atol=1e-4)


@pytest.mark.parametrize("wrap", [OneVsRestClassifier, MultiOutputClassifier])
@pytest.mark.parametrize("model", [LINEAR, LOGISTIC], ids=repr)
def test_several_labels_for_a_row(wrap, model):
    X = blobs(150)[0].astype(np.float32)
    model = wrap(model).fit(X, (X[:, :3] > X[:, :3].mean(axis=0)).astype(np.int64))
    graph = to_onnx(model, X[:1], options={id(model): {"zipmap": False}})
    labels = InferenceSession(graph.SerializeToString()).run(None, {"X": X})[0]
    assert_array_equal(labels, model.predict(X))


@pytest.mark.parametrize("wrapper", [BaggingClassifier(LINEAR, 2), OneVsOneClassifier(LINEAR)])
def test_a_wrapper_whose_graph_would_be_wrong_is_refused(wrapper):
    X, y = blobs(60, classes=3)
    with pytest.raises(ValueError, match=type(wrapper).__name__):
        to_onnx(wrapper.fit(X, y + 1), X[:1])

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, sparse
from sklearn import linear_model, svm
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, load_wine, make_classification, make_regression
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import parametrize_with_checks

from kinlearn import LinearSVC, LinearSVR, LogisticRegression, RidgeRegression
from kinlearn.solvers.primal import design

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")

CLASSIFIERS = [LogisticRegression(), LinearSVC(), LinearSVC(loss="hinge")]
each_classifier = pytest.mark.parametrize("model", CLASSIFIERS, ids=repr)
SHAPES = pytest.mark.parametrize("shape", [(300, 12), (40, 300)], ids=["tall", "wide"])


def problem(shape=(300, 12), n_classes=2):
    return make_classification(*shape, n_informative=6, n_classes=n_classes, random_state=0)


def hinge_objective(model, X, y):
    shortfalls = np.maximum(0, 1 - (2 * y - 1) * model.decision_function(X))
    return model.C * shortfalls.sum() + np.sum(model.coef_**2) / 2


@parametrize_with_checks([*CLASSIFIERS, RidgeRegression(), LinearSVR()])
def test_conforms_to_scikit_learn(estimator, check):
    check(estimator)


@SHAPES
@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_logistic_matches_scikit_learn(shape, n_classes, fit_intercept):
    X, y = problem(shape, n_classes)
    settings = {"C": 3, "tol": 1e-10, "fit_intercept": fit_intercept, "class_weight": "balanced"}
    peer = linear_model.LogisticRegression(solver="newton-cg", **settings).fit(X, y)
    model = LogisticRegression(**settings).fit(X, y)
    assert np.abs(peer.coef_).max() > 0.1
    assert_allclose(model.coef_, peer.coef_, atol=1e-6)
    assert_allclose(model.predict_proba(X), peer.predict_proba(X), atol=1e-6)


@SHAPES
@pytest.mark.parametrize("C", [1e-3, 1, 30])
def test_hinge_reaches_the_objective_of_a_kernel_machine(shape, C):
    X, y = problem(shape)
    peer = svm.SVC(kernel="linear", C=C, tol=1e-6).fit(X, y)
    model = LinearSVC(C, loss="hinge").fit(X, y)
    lower_bound = np.abs(peer.dual_coef_).sum() - np.sum(peer.coef_**2) / 2
    assert hinge_objective(model, X, y) == pytest.approx(lower_bound, rel=1e-4)


def test_many_classes_are_one_against_all():
    X, y = problem(n_classes=3)
    peer = svm.LinearSVC(fit_intercept=False, tol=1e-10).fit(X, y)
    assert_allclose(LinearSVC(fit_intercept=False).fit(X, y).coef_, peer.coef_, atol=1e-5)


@SHAPES
@pytest.mark.parametrize("unit", [1e-100, 1, 1e100])
def test_ridge_matches_scikit_learn_in_any_unit(shape, unit):
    X, y = make_regression(*shape, noise=5, bias=100, random_state=0)
    peer = linear_model.Ridge(alpha=0.25).fit(X, y)
    assert_allclose(
        RidgeRegression(C=2).fit(X, unit * y).predict(X + 1), unit * peer.predict(X + 1)
    )


@each_classifier
@pytest.mark.parametrize("load", [load_breast_cancer, load_wine])
def test_unscaled_columns_converge_at_the_defaults(model, load):
    X, y = load(return_X_y=True)
    tight = clone(model).set_params(tol=1e-9).fit(X, y)
    assert_allclose(clone(model).fit(X, y).coef_, tight.coef_, atol=0.02)


@each_classifier
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_origin_does_not_matter(model, form, monkeypatch):
    monkeypatch.setattr(design, "DENSE_FROM", np.inf)
    X, y = problem()
    X, offset = X.round(2), 1e9 * (np.arange(12) % 2)
    near, far = clone(model).fit(X, y), clone(model).fit(form(X + offset), y)
    assert_allclose(far.decision_function(form(X + offset)), near.decision_function(X), atol=0.02)


@each_classifier
def test_the_intercept_is_not_penalised(model):
    X = [[1000], [1001], [1002], [1003]]
    assert_array_equal(clone(model).fit(X, [0, 0, 1, 1]).predict(X), [0, 0, 1, 1])


@each_classifier
def test_sparse_rows_with_repeated_unsorted_long_indices(model):
    X, y = problem()
    columns = np.tile(np.arange(12)[::-1], 2 * len(X))
    halves = np.tile(X[:, ::-1] / 2, 2).ravel()
    untidy = sparse.csr_array((halves, columns, 24 * np.arange(len(X) + 1)), X.shape)
    assert_allclose(clone(model).fit(untidy, y).coef_, clone(model).fit(X, y).coef_, atol=1e-6)


@each_classifier
def test_empty_columns_get_no_weight(model):
    X, y = problem()
    used = np.arange(1, 1200, 100)
    padded = np.zeros((len(X), 1200))
    padded[:, used] = X + 50
    coef = clone(model).fit(sparse.csr_array(padded), y).coef_
    assert_allclose(coef[:, used], clone(model).fit(X, y).coef_, atol=0.01)
    assert np.count_nonzero(coef) == 12
    assert not clone(model).fit(sparse.csr_array(padded.shape), y).coef_.any()


@each_classifier
def test_a_class_without_weight_stays_and_is_never_predicted(model):
    X, y = problem(n_classes=3)
    model = clone(model).fit(X, y, sample_weight=y != 0)
    assert_array_equal(model.classes_, [0, 1, 2])
    assert set(model.predict(np.vstack([X, 1e6 * X]))) == {1, 2}
    assert model.score(X[y != 0], y[y != 0]) > 0.75


@each_classifier
def test_a_tiny_C_still_ranks_the_rows(model):
    X, y = problem()
    X, y = np.vstack([X, -X]), np.concatenate([y, 1 - y])
    means_apart = X[y == 1].mean(axis=0) - X[y == 0].mean(axis=0)
    coef = clone(model).set_params(C=1e-12).fit(X, y).coef_[0]
    assert_allclose(
        coef / np.linalg.norm(coef), means_apart / np.linalg.norm(means_apart), atol=1e-6
    )


@pytest.mark.parametrize(("limit", "value"), [("max_iter", 1), ("time_limit", 1e-9)])
def test_an_unfinished_fit_warns(limit, value):
    with pytest.warns(ConvergenceWarning, match=limit):
        LinearSVC(**{limit: value}).fit(*problem())


@pytest.mark.parametrize(
    ("kind", "script"),
    [
        (LinearSVC, svm.LinearSVC(dual=False, random_state=3).get_params()),
        (LogisticRegression, {"penalty": "l2", "solver": "saga", "n_jobs": -1, "random_state": 3}),
    ],
)
def test_scikit_learn_settings_that_leave_the_model_alone_are_accepted(kind, script):
    assert_array_equal(kind(**script).fit(*problem()).coef_, kind().fit(*problem()).coef_)


@pytest.mark.parametrize("other", [{"penalty": "l1"}, {"penalty": "elasticnet"}, {"l1_ratio": 0.5}])
def test_another_penalty_is_refused(other):
    with pytest.raises(ValueError, match="only penalty is 'l2'"):
        LogisticRegression(**other).fit(*problem())


@pytest.mark.parametrize(
    "bad",
    [
        {"C": 0},
        {"C": 1e300},
        {"loss": "log"},
        {"tol": -1},
        {"max_iter": 0},
        {"time_limit": 0},
        {"n_jobs": 0},
        {"multi_class": "crammer_singer"},
    ],
)
def test_bad_parameters_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        LinearSVC(**bad).fit(*problem())


@each_classifier
def test_overflow_is_named(model):
    X, y = problem()
    with pytest.raises(ValueError, match="overflow"):
        clone(model).fit(1e200 * X, y)


@pytest.mark.parametrize("power", [1, 2])
@pytest.mark.parametrize("epsilon", [0, 0.4])
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_linear_svr_minimises_its_objective(power, epsilon, form):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(80, 2)) + 5, rng.random(80)
    y = X @ [1, -2] + rng.standard_t(2, 80)

    def objective(w):
        errors = (np.abs(X @ w[:2] + w[2] - y) - epsilon).clip(0)
        return 3 * weights @ errors**power + w[:2] @ w[:2] / 2

    loss = "squared_" * (power - 1) + "epsilon_insensitive"
    model = LinearSVR(C=3, epsilon=epsilon, loss=loss, tol=1e-9).fit(form(X), y, weights)
    found = np.append(model.coef_, model.intercept_)
    starts = found, np.zeros(3)
    best = min(optimize.minimize(objective, w, method="Nelder-Mead", tol=1e-12).fun for w in starts)
    assert objective(found) <= best * (1 + 1e-8)


@pytest.mark.parametrize("none", [{"C": np.inf}, {"penalty": None}])
def test_with_no_penalty_the_likelihood_is_at_its_highest(none):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 2))
    y, X = X[:, 0] + rng.logistic(size=300) > 0, X * [1e-4, 1e3]
    errors = LogisticRegression(tol=1e-12, **none).fit(X, y).predict_proba(X)[:, 1] - y
    assert_allclose(errors @ np.column_stack([X / X.std(axis=0), np.ones(300)]), 0, atol=1e-4)


def test_coefficients_may_be_made_sparse_or_set_by_hand():
    X, y = problem()
    model, by_hand = LogisticRegression().fit(X, y), LogisticRegression()
    expected = model.predict_proba(X)
    assert model.n_iter_.shape == (1,)
    for name in ("coef_", "intercept_", "classes_"):
        setattr(by_hand, name, getattr(model, name))
    assert sparse.issparse(model.sparsify().coef_)
    for each in (model, by_hand):
        assert_allclose(each.predict_proba(X), expected)
    assert_array_equal(model.densify().coef_, by_hand.coef_)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("model", [LogisticRegression(), LinearSVC(), RidgeRegression()], ids=repr)
@pytest.mark.parametrize("scale", [1, 1e25])
def test_large_float32_rows_give_the_model_of_float64_ones(model, scale, monkeypatch):
    monkeypatch.setattr("kinlearn.linear.base._FLOAT32_FROM_SIZE", 1)
    X, y = problem()
    X = (scale * (X + 100)).astype(np.float32)
    values = getattr(model, "decision_function", model.predict)
    model.fit(X.astype(np.float64), y)
    expected = values(X)
    model.fit(X, y)
    assert_allclose(values(X), expected, atol=1e-4)

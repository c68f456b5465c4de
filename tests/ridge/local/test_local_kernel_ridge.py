import pickle
import signal
from dataclasses import dataclass
from itertools import count

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.utils.estimator_checks import parametrize_with_checks

import kinlearn
from kinlearn import KernelRidge, LocalKernelRidge, kernels
from kinlearn.ridge import KernelRidgeClassifier, LocalKernelRidgeClassifier
from kinlearn.ridge.local import full
from kinlearn.stopping import Deadline, Stop

RANDOM = np.random.default_rng(0)
X, QUERIES = RANDOM.random((1500, 3)), RANDOM.random((400, 3))
WEIGHTS = RANDOM.integers(0, 4, len(X))
KERNEL = kernels.Exponential(2.0, 1.5)


def waves(rows):
    return np.sin(9 * rows[:, 0]) * np.cos(7 * rows[:, 1]) + rows[:, 2] + 100


Y = waves(X) + 0.1 * RANDOM.normal(size=len(X))
LABELS = np.array(["low", "middle", "high"])[np.digitize(Y, [100.2, 100.8])]

either_size = pytest.mark.parametrize("max_centers", [None, 400])
with_cells = pytest.mark.usefixtures("small_cells")


def local(**settings):
    return LocalKernelRidge(**{"alpha": 0.03, "kernel": KERNEL} | settings)


def error(model):
    """Return the root mean squared error that is expected on noisy new rows."""
    return np.sqrt(np.mean((model.predict(QUERIES) - waves(QUERIES)) ** 2) + 0.1**2)


@parametrize_with_checks(
    [LocalKernelRidge(), LocalKernelRidge(0.01, max_centers=50), LocalKernelRidgeClassifier()]
)
def test_conforms_to_scikit_learn(estimator, check):
    check(estimator)


def test_a_small_table_gets_exact_kernel_ridge():
    exact = KernelRidge(0.03, kernel=KERNEL, fit_intercept=True).fit(
        X[:300], Y[:300], WEIGHTS[:300]
    )
    model = local().fit(X[:300], Y[:300], WEIGHTS[:300])
    assert_allclose(model.predict(QUERIES), exact.predict(QUERIES), atol=1e-7)


def test_a_small_table_gets_the_decision_values_of_the_exact_classifier():
    settings = {"kernel": KERNEL, "class_weight": "balanced"}
    exact = KernelRidgeClassifier(**settings).fit(X[:300], LABELS[:300])
    model = LocalKernelRidgeClassifier(**settings).fit(X[:300], LABELS[:300])
    assert_allclose(model.decision_function(QUERIES), exact.decision_function(QUERIES), atol=1e-6)


@with_cells
@pytest.mark.parametrize(
    "kernel",
    [
        "exponential",
        "laplacian",
        "linear",
        "poly",
        "chi_square",
        "intersection",
        kernels.Gaussian(20),
        kernels.ExpChiSquare(10),
        KERNEL + 0.1 * kernels.Linear(),
        kernels.Function(lambda A, B: np.exp(-3 * cdist(A, B))),
    ],
    ids=lambda kernel: type(kernel).__name__,
)
def test_cells_come_close_to_exact_kernel_ridge(kernel):
    model = local(kernel=kernel).fit(X, Y, WEIGHTS)
    exact = KernelRidge(0.03, kernel=model.kernel_, fit_intercept=True).fit(X, Y, WEIGHTS)
    assert len(model.cell_centers_) > 10
    # The Laplacian kernel reaches far along each axis, and so beyond any round cell.
    assert error(model) < (1.08 if kernel == "laplacian" else 1.04) * error(exact)


@with_cells
@either_size
@pytest.mark.parametrize("settings", [{"kernel": "sigmoid"}, {"kernel": "rbf", "alpha": 0}])
def test_an_indefinite_or_singular_matrix_still_fits_a_plane(settings, max_centers):
    model = local(gamma=0.1, max_centers=max_centers, **settings).fit(X, X @ [1, 2, 3])
    assert model.score(QUERIES, QUERIES @ [1, 2, 3]) > 0.99


@with_cells
@either_size
def test_predictions_are_the_blend_that_the_manual_describes(max_centers):
    model = local(max_centers=max_centers).fit(X, Y)
    margins = cdist(QUERIES, model.cell_centers_, "sqeuclidean")
    margins -= margins.min(axis=1, keepdims=True)
    reaches = np.minimum(model.cell_reaches_, np.sort(margins, axis=1)[:, [8]])
    weights = np.maximum(1 - margins / reaches, 0) ** 2
    lists = (
        np.split(entries, model.cell_offsets_[1:-1])
        for entries in (model.cell_members_, model.cell_coef_[:, 0])
    )
    answers = [KERNEL(QUERIES, model.centers_[ids]) @ c for ids, c in zip(*lists, strict=True)]
    broad = KERNEL(QUERIES, model.landmarks_) @ model.landmark_coef_[:, 0] + model.intercept_
    correction = model.share_ * np.average(np.transpose(answers), axis=1, weights=weights)
    assert correction.std() > 0.1
    assert_allclose(model.predict(QUERIES), broad + correction, atol=1e-9)


@with_cells
@either_size
def test_predictions_do_not_jump(max_centers):
    """Where a line of predictions bends most, finer steps are smaller in proportion."""
    model = local(max_centers=max_centers).fit(X, Y)

    def along(places):
        return model.predict(places[:, None] * [1, 0.9, 1.1])

    places = np.linspace(-0.5, 1.5, 4001)
    bends = np.abs(np.diff(along(places), 2))
    for at in np.argsort(bends)[-5:]:
        assert np.abs(np.diff(along(np.linspace(places[at], places[at + 2], 2001)))).max() < 1e-4


@with_cells
@either_size
def test_neither_threads_nor_other_queries_change_a_prediction(max_centers):
    one, two = (local(max_centers=max_centers, n_jobs=n).fit(X, Y) for n in (1, 2))
    assert_array_equal(one.predict(QUERIES), two.predict(QUERIES))
    alone = [two.predict(row[None])[0] for row in QUERIES[:20]]
    assert_array_equal(alone, two.predict(QUERIES)[:20])


@with_cells
@either_size
def test_a_weight_is_the_same_as_repeats(max_centers):
    weighted = local(max_centers=max_centers).fit(X, Y, WEIGHTS)
    repeated = local(max_centers=max_centers).fit(X.repeat(WEIGHTS, axis=0), Y.repeat(WEIGHTS))
    assert_allclose(weighted.predict(QUERIES), repeated.predict(QUERIES), atol=1e-5)


@with_cells
@either_size
def test_each_target_is_fitted_as_if_alone(max_centers):
    targets = np.column_stack([Y, 1e100 * X[:, 0] ** 2, 1e-100 * Y, np.full(len(X), 7)])
    together = local(max_centers=max_centers).fit(X, targets).predict(QUERIES)
    for target, found in zip(targets.T, together.T, strict=True):
        alone = local(max_centers=max_centers).fit(X, target).predict(QUERIES)
        assert_allclose(found, alone, atol=1e-3 * alone.std(), rtol=1e-9)


@with_cells
@either_size
def test_the_share_is_small_on_noise_and_whole_on_a_signal(max_centers):
    noise = np.random.default_rng(1).normal(size=len(X))
    model = local(alpha=1e-3, max_centers=max_centers).fit(X, np.column_stack([noise, waves(X)]))
    assert model.share_[0] < 0.55
    assert model.share_[1] == pytest.approx(1, abs=0.1)


@with_cells
@either_size
def test_classes_are_learnt_as_well_as_by_the_exact_classifier(max_centers):
    truth = np.array(["low", "middle", "high"])[np.digitize(waves(QUERIES), [100.2, 100.8])]
    model = LocalKernelRidgeClassifier(0.3, kernel=KERNEL, max_centers=max_centers).fit(X, LABELS)
    exact = KernelRidgeClassifier(0.3, kernel=KERNEL).fit(X, LABELS)
    assert model.score(QUERIES, truth) > exact.score(QUERIES, truth) - 0.03 > 0.8


@with_cells
def test_sparse_rows_give_the_model_of_dense_ones():
    model = local().fit(sparse.csr_array(X), Y)
    assert_array_equal(model.predict(sparse.csr_array(QUERIES)), local().fit(X, Y).predict(QUERIES))


@with_cells
@pytest.mark.parametrize("max_centers", [None, 40, 400])
@pytest.mark.parametrize("kind", [LocalKernelRidge, LocalKernelRidgeClassifier])
def test_a_saved_model_gives_the_same_answers(kind, max_centers, tmp_path):
    model = kind(max_centers=max_centers).fit(X, Y if kind is LocalKernelRidge else LABELS)
    kinlearn.save(model, tmp_path / "model.kl")
    for copy in (kinlearn.load(tmp_path / "model.kl"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(copy.predict(QUERIES), model.predict(QUERIES))


@dataclass(frozen=True)
class Countdown(Deadline):
    """A deadline that passes once it has been asked so many times."""

    asked: count = None

    def passed(self):
        return next(self.asked) >= self.at

    def share(self, fraction):
        return self


@with_cells
@either_size
def test_a_fit_that_is_cut_short_at_any_point_is_usable_and_says_so(max_centers):
    whole = Countdown(np.inf, count())
    model = local(max_centers=max_centers, n_jobs=1)
    assert model.fit_by(whole, X, Y) is Stop.CONVERGED
    best, errors = error(model), []
    for allowed in np.linspace(0, next(whole.asked) - 1, 16):
        assert model.fit_by(Countdown(allowed, count()), X, Y) is Stop.DEADLINE
        errors.append(error(model))
    assert max(errors) < 1.02 * Y.std()
    assert errors[-1] < 1.5 * best < errors[0]


@with_cells
def test_a_time_limit_warns():
    with pytest.warns(ConvergenceWarning, match="time_limit"):
        local(time_limit=1e-9).fit(X, Y)


@with_cells
def test_ctrl_c_among_the_cells_leaves_no_model(monkeypatch):
    def interrupt(*arguments):
        if next(calls) == 10:
            signal.raise_signal(signal.SIGINT)
        return solve(*arguments)

    model, solve, calls = local().fit(X, Y), full.solve_and_leave_out, count()
    monkeypatch.setattr(full, "solve_and_leave_out", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, Y)
    with pytest.raises(NotFittedError):
        model.predict(QUERIES)


@with_cells
@either_size
def test_only_a_verbose_fit_shows_its_progress(max_centers, capsys):
    local(max_centers=max_centers).fit(X, Y)
    assert capsys.readouterr() == ("", "")
    local(max_centers=max_centers, verbose=True).fit(X, Y)
    assert "Solving cells 100%" in capsys.readouterr().err


@with_cells
@either_size
@pytest.mark.parametrize("offset", [0, 10, 1e3, 1e8])
def test_a_linear_kernel_is_right_or_refused_however_far_the_rows_lie(offset, max_centers):
    model = local(kernel="linear", max_centers=max_centers)
    if offset > 10:
        with pytest.raises(ValueError, match="Centre and scale the features"):
            model.fit(X + offset, X @ [1, 2, 3])
    else:
        model.fit(X + offset, X @ [1, 2, 3])
        assert_allclose(model.predict(QUERIES + offset), QUERIES @ [1, 2, 3], atol=0.01)


@with_cells
def test_rows_whose_distances_overflow_are_refused():
    with pytest.raises(ValueError, match="overflow float64"):
        local().fit(X * 1e200, Y)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"alpha": -1}, "alpha must be"),
        ({"max_centers": 0}, "max_centers must be"),
        ({"max_centers": 2.5}, "max_centers must be"),
        ({"time_limit": 0}, "time_limit must be"),
        ({"kernel": "precomputed"}, "among rows of numbers"),
        ({"kernel": "spectrum"}, "among rows of numbers"),
        ({"kernel": "round"}, "kernel must be"),
    ],
)
def test_a_bad_parameter_is_named(settings, message):
    with pytest.raises(ValueError, match=message):
        local(**settings).fit(X, Y)

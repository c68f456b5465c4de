import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import kinlearn
from kinlearn import KNeighborsClassifier, LearnedMetric, MutualNeighborsRegressor
from kinlearn.metric import training
from kinlearn.metric.bins import Bins
from kinlearn.metric.mapping import Mapping
from kinlearn.metric.objective import RidgeSetting, evaluate

RANDOM = np.random.default_rng(0)
X = np.column_stack([RANDOM.lognormal(size=900), RANDOM.normal(size=(900, 7))])
Y = np.log(X[:, 0]) + 2 * (X[:, 1] > 0.3) + 0.1 * RANDOM.normal(size=900)

UNEQUAL = {
    f"check_sample_weight_equivalence_on_{form}_data": "batches are drawn from rows, not weights"
    for form in ("dense", "sparse")
}


@parametrize_with_checks([LearnedMetric(max_iter=5)], expected_failed_checks=lambda _: UNEQUAL)
def test_conforms_to_scikit_learn(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def metric():
    return LearnedMetric().fit(X[:600], Y[:600])


def test_the_gradient_matches_finite_differences():
    random = np.random.default_rng(1)
    rows = np.column_stack([X[:25, :2], X[:25, 2] > 0])
    bins = Bins.learn(rows)
    shares = bins.shares(rows) - bins.shares(rows).mean(axis=0)
    mapping, targets, weights = (
        Mapping(bins, shares),
        random.normal(size=(25, 2)),
        0.5 + random.random(25),
    )
    point = mapping.start() | {"kernel": np.zeros(3)}
    point = {name: 0.3 * random.normal(size=part.shape) for name, part in point.items()}

    def at(parameters):
        return evaluate(mapping.apply(parameters, shares), targets, weights, parameters["kernel"])

    gradient = mapping.gradient(point, shares, at(point).by_rows) | {"kernel": at(point).by_kernel}
    for name, part in point.items():
        step = 1e-6 * random.normal(size=part.shape)
        rise = at(point | {name: part + step}).loss - at(point | {name: part - step}).loss
        assert np.vdot(gradient[name], step) == pytest.approx(rise / 2, rel=1e-4)
    assert_allclose(shares @ mapping.matrix(point), mapping.apply(point, shares), atol=1e-12)


def test_the_error_is_that_of_leaving_each_row_out():
    rows, targets, free = X[:20, 1:4], Y[:20, None], np.array([-1.0, 0.3, -2.0])
    setting = RidgeSetting.of(free)
    kernel = kinlearn.kernels.Exponential(setting.gamma, setting.power)
    model = kinlearn.KernelRidge(setting.alpha, kernel=kernel, fit_intercept=True)
    others = ~np.eye(20, dtype=bool)
    guesses = [model.fit(rows[o], targets[o]).predict(rows[~o])[0] for o in others]
    expected = np.mean((np.array(guesses) - targets) ** 2)
    assert evaluate(rows, targets, np.ones(20), free).error == pytest.approx(expected, rel=1e-4)


def test_it_finds_the_columns_that_matter_and_helps_the_mutual_rule(metric):
    assert metric.learned_
    assert metric.feature_importances_[:2].sum() > 0.9
    assert metric.feature_importances_.sum() == pytest.approx(1)
    plain = make_pipeline(StandardScaler(), MutualNeighborsRegressor()).fit(X[:600], Y[:600])
    mapped = MutualNeighborsRegressor().fit(metric.transform(X[:600]), Y[:600])
    assert (
        1 - mapped.score(metric.transform(X[600:]), Y[600:])
        < (1 - plain.score(X[600:], Y[600:])) / 4
    )


def test_a_curve_is_steep_at_a_step(metric):
    values, distances = metric.curve(1)
    steepest = np.diff(distances).argmax()
    assert values[steepest] - 0.15 < 0.3 < values[steepest + 1] + 0.15


def test_it_learns_from_words_as_classes():
    labels = np.array(["low", "high", "middle"])[(X[:, 2] > 0) * 1 + (X[:, 3] > 0)]
    model = make_pipeline(LearnedMetric(max_iter=40), KNeighborsClassifier()).fit(
        X[:600], labels[:600]
    )
    assert model.score(X[600:], labels[600:]) > 0.93


def test_rows_count_by_their_weights():
    targets, light = np.where(np.arange(900) < 450, X[:, 2], X[:, 3]), np.arange(900) < 450
    shares = (
        LearnedMetric(max_iter=40).fit(X, targets, np.where(light, 1e-3, 1)).feature_importances_
    )
    assert shares[3] > 5 * shares[2]


@pytest.mark.parametrize("n_rows", [10, 100, 600])
def test_on_noise_it_only_scales(n_rows):
    metric = LearnedMetric(max_iter=40).fit(
        X[:n_rows], np.random.default_rng(2).normal(size=n_rows)
    )
    assert not metric.learned_
    assert_allclose(np.corrcoef(metric.transform(X).T, X.T).diagonal(8), 1)


def test_it_stays_sensible_on_many_columns():
    rows = np.random.default_rng(0).normal(size=(300, 2000))
    mapped = LearnedMetric(max_iter=20).fit(rows, rows[:, 0]).transform(rows)
    assert mapped.shape[1] <= 2000
    assert 0 < np.median(cdist(mapped, mapped)) < 100


def test_the_rows_that_it_reads_do_not_grow_with_the_table(monkeypatch):
    sizes = []
    monkeypatch.setattr(
        training, "evaluate", lambda *given: sizes.append(len(given[0])) or evaluate(*given)
    )
    rows = np.random.default_rng(0).normal(size=(50_000, 3))
    LearnedMetric(max_iter=5).fit(rows, rows[:, 0])
    assert sum(sizes) <= 1280 * (5 + 12)


def test_it_saves_and_does_not_depend_on_threads(metric, tmp_path):
    kinlearn.save(metric, tmp_path / "metric.kin")
    assert_array_equal(kinlearn.load(tmp_path / "metric.kin").transform(X), metric.transform(X))
    rows = np.tile(X, (2, 1)) + 0.01 * RANDOM.normal(size=(1800, 8))
    one, many = (LearnedMetric(max_iter=8, n_jobs=n).fit(rows, np.tile(Y, 2)) for n in (1, 16))
    assert_array_equal(one.projection_, many.projection_)


@pytest.mark.parametrize("seed", range(3))
def test_it_is_kept_where_only_neighbours_gain(seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(300, 10))
    assert LearnedMetric().fit(X, X[:, 0] + 0.1 * random.normal(size=300)).learned_

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import make_moons
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from kinlearn import LandmarkRidge, Landmarks, LandmarkSVC, LinearSVC, RidgeRegression
from kinlearn.kernels import ChiSquare, Gaussian, Linear, Spectrum
from kinlearn.landmarks import nystrom

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")

X, y = make_moons(200, noise=0.25, random_state=0)
QUERIES = make_moons(50, noise=0.4, random_state=1)[0]
DRAWS_ROWS = {
    f"check_sample_weight_equivalence_on_{form}_data": "repeated rows make other landmarks"
    for form in ("dense", "sparse")
}


@parametrize_with_checks(
    [Landmarks(), LandmarkSVC(), LandmarkRidge()], expected_failed_checks=lambda _: DRAWS_ROWS
)
def test_conforms_to_scikit_learn(estimator, check):
    check(estimator)


def test_raw_features_are_similarities_to_each_row():
    features = Landmarks(Gaussian(sigma=0.5), "all", whiten=False).fit(X).transform(QUERIES)
    assert_allclose(features, rbf_kernel(QUERIES, X, gamma=2), atol=1e-12)


def test_whitened_features_are_the_nystrom_map(monkeypatch):
    monkeypatch.setattr(nystrom, "_BLOCK", 100)
    landmarks = np.vstack([X[:15], X[:3]])
    features = Landmarks(landmarks=landmarks, gamma=2).fit(X).transform(QUERIES)
    across, within = rbf_kernel(QUERIES, landmarks, gamma=2), rbf_kernel(landmarks, gamma=2)
    assert features.shape == (50, 18)
    assert_allclose(features @ features.T, across @ np.linalg.pinv(within) @ across.T, atol=1e-9)


def test_whitening_takes_the_definite_chi_square():
    rows = np.abs(X[:20])
    features = Landmarks(ChiSquare()).fit_transform(rows)
    harmonic = (rows[:, None] * rows / (rows[:, None] + rows)).sum(axis=2)
    assert_allclose(features @ features.T, 8 * harmonic, atol=1e-9)


@pytest.mark.parametrize("C", [0.1, 10, 1000])
@pytest.mark.parametrize("gamma", [0.05, 2])
def test_with_all_rows_and_the_hinge_it_is_the_exact_machine(C, gamma):
    exact = SVC(C=C, gamma=gamma, tol=1e-8).fit(X, y).decision_function(QUERIES)
    model = LandmarkSVC("rbf", "all", C, "hinge", gamma=gamma, tol=1e-7).fit(X, y)
    assert_allclose(model.decision_function(QUERIES), exact, atol=0.01)


@pytest.mark.parametrize(
    ("fused", "last"), [(LandmarkSVC, LinearSVC), (LandmarkRidge, RidgeRegression)]
)
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_machine_is_its_pipeline(fused, last, form):
    labels = y + (X[:, 0] > 1)
    steps = make_pipeline(Landmarks(landmarks=30, random_state=0), last(C=5)).fit(X, labels)
    model = fused(landmarks=30, C=5, random_state=0).fit(form(X), labels)
    method = "decision_function" if fused is LandmarkSVC else "predict"
    assert_allclose(
        getattr(model, method)(form(QUERIES)), getattr(steps, method)(QUERIES), atol=1e-4
    )


def test_strings():
    rng = np.random.default_rng(0)
    noise = ["".join(rng.choice(list("abcd"), 12)) for _ in range(120)]
    texts = [text + motif for text, motif in zip(noise, ["xyz", "zyx"] * 60, strict=True)]
    model = LandmarkSVC(Spectrum(2), 40, C=10, random_state=0).fit(texts[:100], [0, 1] * 50)
    assert_array_equal(model.predict(texts[100:]), [0, 1] * 10)


def test_rows_without_weight_are_no_landmarks():
    chosen = Landmarks(landmarks="all").fit(X, sample_weight=y).landmarks_
    assert_array_equal(chosen, X[y == 1])


def test_a_rare_class_gets_landmarks():
    rows, rare = np.random.default_rng(0).normal(size=(5000, 4)), np.arange(5000) < 6
    rows[rare] = 6 + 0.2 * rows[rare]
    model = LandmarkSVC(landmarks=40, gamma=0.5, random_state=0).fit(rows, rare)
    assert_array_equal(model.predict(rows), rare)


def test_a_kernel_of_zeros_gives_the_commonest_class():
    model = LandmarkSVC(Linear()).fit(np.zeros((3, 2)), ["a", "b", "b"])
    assert_array_equal(model.predict([[1, 1]]), ["b"])


def test_features_are_never_all_held_in_float64(monkeypatch):
    monkeypatch.setattr(nystrom, "_BLOCK", 1 << 16)
    rows = np.random.default_rng(0).normal(size=(50_000, 10))
    tracemalloc.start()
    LandmarkSVC(landmarks=200, random_state=0).fit(rows, rows[:, 0] * rows[:, 1] > 0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 50_000 * 200


@pytest.mark.parametrize("kind", [Landmarks, LandmarkSVC, LandmarkRidge])
def test_what_cannot_fit_in_memory_is_refused_with_its_size(kind):
    with pytest.raises(MemoryError, match=r"8,000\.0 GB"):
        kind(landmarks="all").fit(np.zeros((1_000_000, 1)), np.arange(1_000_000) % 2)


@pytest.mark.parametrize("bad", [0, 2.5, "some", None, True, np.ones((3, 5))])
def test_bad_landmarks_are_named(bad):
    with pytest.raises(ValueError, match="landmarks"):
        Landmarks(landmarks=bad).fit(X)


@pytest.mark.parametrize("seed", range(25))
def test_hostile_draws_match_kernel_ridge(seed):
    rng = np.random.default_rng(seed)
    n_rows, width = rng.choice([1, 2, 17, 65]), rng.choice([1, 3, 70])
    unit, C = 10 ** rng.uniform(-12, 12), 10 ** rng.uniform(-4, 4)
    steps = rng.integers(-3, 4, size=(n_rows, width))
    rows, targets = (
        (steps + rng.choice([0, 1e9])) * 2.0 ** round(np.log2(unit)),
        rng.normal(size=n_rows),
    )
    gamma = 10 ** rng.uniform(-3, 2) / width
    model = LandmarkRidge("rbf", "all", C, gamma=gamma / 4.0 ** round(np.log2(unit))).fit(
        rows, targets
    )
    K, ones = rbf_kernel(steps, gamma=gamma), np.ones((n_rows, 1))
    system = np.block([[K + np.eye(n_rows) / (2 * C), ones], [ones.T, 0]])
    *duals, intercept = np.linalg.solve(system, np.append(targets, 0))
    assert_allclose(model.predict(rows), K @ duals + intercept, atol=1e-3)


def test_a_precomputed_kernel_gives_the_features_of_the_kernel_itself():
    rows, kernel = np.random.default_rng(0).normal(size=(60, 3)), Gaussian(0.3)
    stored = Landmarks("precomputed", landmarks="all").fit(kernel(rows[:40]))
    expected = Landmarks(kernel, landmarks="all").fit(rows[:40]).transform(rows[40:])
    assert_allclose(stored.transform(kernel(rows[40:], rows[:40])), expected, atol=1e-6)

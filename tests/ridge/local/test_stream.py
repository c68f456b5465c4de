import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from kinlearn import LocalKernelRidge, kernels
from kinlearn.backends import backend_for
from kinlearn.ridge import LocalKernelRidgeClassifier
from kinlearn.ridge.local import bounded
from kinlearn.ridge.local.cells import Cells
from kinlearn.ridge.local.stream import Stream
from kinlearn.ridge.local.sums import Sums

pytestmark = pytest.mark.usefixtures("small_cells")

RANDOM = np.random.default_rng(0)
X, QUERIES = RANDOM.random((4000, 2)), RANDOM.random((200, 2))
WEIGHTS = RANDOM.uniform(0.5, 2, len(X))
KERNEL, ALPHA = kernels.Exponential(2.0, 1.5), 0.03


def waves(rows):
    return np.sin(12 * rows[:, 0]) * np.cos(9 * rows[:, 1]) + 1000


Y = waves(X) + 0.3 * RANDOM.normal(size=len(X))


def local(max_centers, kernel=KERNEL):
    return LocalKernelRidge(ALPHA, kernel=kernel, max_centers=max_centers)


def planned(estimator, y=Y):
    return Stream.planned(estimator, X[:1000], y[:1000], WEIGHTS[:1000])


def streamed(stream, chunks, y=Y):
    return stream.solved(sum((stream.sums(X[c], y[c], WEIGHTS[c]) for c in chunks), Sums()))


def least_squares(features, own, targets, weights):
    """Minimise Σ w (target - features c)² + alpha cᵀ own c."""
    return np.linalg.solve(
        features.T @ (weights[:, None] * features) + ALPHA * own, features.T @ (weights * targets)
    )


@pytest.mark.parametrize("max_centers", [1, 60, 61, 300, 10**9])
def test_the_model_is_bounded_and_holds_no_row(max_centers):
    model = local(max_centers).fit(X[:1000], Y[:1000])
    kept = np.vstack([model.landmarks_, model.centers_])
    assert min(max_centers, 1000 // 3) <= len(kept) <= max_centers
    assert cdist(np.vstack([kept, model.cell_centers_]), X).min() > 1e-5


def test_landmarks_alone_minimise_the_ridge_objective():
    model = streamed(planned(local(50)), [slice(None)])
    features = np.column_stack([KERNEL(X, model.landmarks_), np.ones(len(X))])
    coef = least_squares(features, np.pad(KERNEL(model.landmarks_), (0, 1)), Y, WEIGHTS)
    assert_allclose(model.predict(X), features @ coef, atol=1e-4)


def test_each_cell_minimises_the_ridge_objective_of_the_rows_that_it_reaches():
    model = streamed(planned(local(300)), [slice(None)])
    residuals = Y - KERNEL(X, model.landmarks_) @ model.landmark_coef_[:, 0] - model.intercept_
    near = Cells(model.cell_centers_, model.cell_reaches_, backend_for(1)).near(X)
    assert len(near) > 10
    for cell, own in near.items():
        span = slice(*model.cell_offsets_[cell : cell + 2])
        centres = model.centers_[model.cell_members_[span]]
        features, weights = KERNEL(X[own.rows], centres), WEIGHTS[own.rows] * own.weights
        coef = least_squares(features, KERNEL(centres), residuals[own.rows], weights)
        assert_allclose(features @ model.cell_coef_[span, 0], features @ coef, atol=1e-4)


def test_a_probe_gets_the_value_of_a_fit_without_it(monkeypatch):
    stream, seen = planned(local(300)), []
    monkeypatch.setattr(bounded, "best_share", lambda _, values: seen.append(values) or np.ones(1))
    streamed(stream, [slice(None)])
    probes = stream.plan.probes
    for probe in range(3):
        others = np.flatnonzero((probes.X[probe] != X).any(axis=1))
        (value,) = streamed(stream, [others]).predict(probes.X[[probe]])
        (target,) = np.delete(Y, others)
        assert target - value == pytest.approx(probes.targets[probe] - seen[0][probe], abs=1e-5)


# A wide Gaussian kernel makes the equations singular to float64, which magnifies rounding most.
@pytest.mark.parametrize(("kernel", "atol"), [(KERNEL, 1e-7), (kernels.Gaussian(3.0), 1e-5)])
@pytest.mark.parametrize("max_centers", [50, 300])
def test_the_order_and_the_chunks_of_the_rows_do_not_matter(max_centers, kernel, atol):
    stream = planned(local(max_centers, kernel))
    expected = streamed(stream, [slice(None)]).predict(QUERIES)
    for order in (np.argsort(X[:, 0]), np.random.default_rng(1).permutation(len(X))):
        chunks = np.split(order, [1, 1, 700, 703, 2500])
        assert_allclose(streamed(stream, chunks).predict(QUERIES), expected, rtol=0, atol=atol)


def test_a_stream_and_its_sums_survive_pickling_and_adding_changes_neither_side():
    stream = planned(local(300))
    copy = pickle.loads(pickle.dumps(stream))
    first, second = stream.sums(X[:2000], Y[:2000]), stream.sums(X[2000:], Y[2000:])
    travelled = pickle.loads(pickle.dumps(copy.sums(X[:2000], Y[:2000])))
    expected = stream.solved(first + second).predict(QUERIES)
    assert_array_equal(copy.solved(travelled + second).predict(QUERIES), expected)
    assert_array_equal(stream.solved(first + second).predict(QUERIES), expected)
    stream.add(first, X[2000:], Y[2000:])
    assert first.n_rows == len(X)
    assert_allclose(stream.solved(first).predict(QUERIES), expected, rtol=0, atol=1e-7)


def test_a_fit_in_memory_is_the_stream_of_its_own_rows():
    stream = Stream.planned(local(300), X, Y, WEIGHTS)
    expected = streamed(stream, [slice(None)]).predict(QUERIES)
    assert_allclose(local(300).fit(X, Y, WEIGHTS).predict(QUERIES), expected, rtol=0, atol=1e-7)


def test_the_whole_stream_beats_a_full_model_of_its_sample():
    models = streamed(planned(local(300)), [slice(None)]), local(None).fit(X[:1000], Y[:1000])
    whole, sample = (np.std(model.predict(QUERIES) - waves(QUERIES)) for model in models)
    assert whole < 0.8 * sample


def test_a_chunk_may_lack_a_class_but_not_bring_a_new_one():
    labels = np.array(["a", "b", "c"])[np.digitize(waves(X), [999.8, 1000.2])]
    estimator = LocalKernelRidgeClassifier(0.1, kernel=KERNEL, max_centers=300)
    stream = planned(estimator.set_params(class_weight="balanced"), labels)
    by_class = streamed(stream, [labels == label for label in "cab"], labels)
    whole = streamed(stream, [slice(None)], labels)
    assert_allclose(by_class.decision_function(X), whole.decision_function(X), atol=1e-5)
    assert whole.score(X, labels) > 0.9
    with pytest.raises(ValueError, match="class 'd', which the sample did not have"):
        stream.sums(X[:2], ["a", "d"])


def test_a_chunk_unlike_the_sample_is_refused():
    frame = pd.DataFrame(X, columns=["east", "north"])
    stream = Stream.planned(local(50), frame, Y)
    with pytest.raises(ValueError, match="north"):
        stream.sums(frame[["east"]], Y)
    with pytest.raises(ValueError, match=r"y has shape \(4000, 2\)"):
        stream.sums(frame, X)
    with pytest.raises(ValueError, match="NaN"):
        stream.sums(frame, Y * np.nan)


def test_a_stream_needs_a_bound_and_some_rows():
    with pytest.raises(ValueError, match="max_centers"):
        planned(local(None))
    stream = planned(local(50))
    with pytest.raises(ValueError, match="nothing to fit"):
        stream.solved(stream.sums(X[:0], Y[:0]) + stream.sums(X, Y, 0 * WEIGHTS))

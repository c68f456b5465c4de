"""Hostile draws, each checked against a general-purpose optimiser."""

import numpy as np
import pytest
from scipy import optimize, sparse
from scipy.special import logsumexp

from kinlearn import LinearSVC, LogisticRegression, RidgeRegression
from kinlearn.solvers.primal import design

pytestmark = pytest.mark.filterwarnings("error")

MODELS = {
    "logistic": LogisticRegression,
    "softmax": LogisticRegression,
    "squared_hinge": LinearSVC,
    "hinge": lambda C: LinearSVC(C, loss="hinge"),
    "ridge": RidgeRegression,
}


def draw(rng, n_classes):
    n_rows, width = rng.choice([3, 4, 9, 40, 150]), rng.choice([1, 2, 5, 17])
    X = rng.normal(size=(n_rows, width))
    y = (X @ rng.normal(size=(width, n_classes))).argmax(axis=1)
    y = np.where(rng.random(n_rows) < rng.choice([0, 0.3]), rng.integers(n_classes, size=n_rows), y)
    y[:n_classes] = range(n_classes)
    X[rng.random(X.shape) < rng.choice([0, 0.6])] = 0
    if rng.random() < 0.3:
        X[n_rows // 2 :] = X[: n_rows - n_rows // 2]
    if rng.random() < 0.3:
        X[:, -1] = X[:, 0] if rng.random() < 0.5 else 7
    reach = rng.choice([0, 3, 12])
    scales = 10 ** rng.uniform(-reach, reach, rng.choice([1, width]))
    X = (X + rng.choice([0, 0, 1e3, 1e6])) * scales
    weights = 10 ** (rng.uniform(-1, 1, n_rows) * rng.choice([0, 3]))
    weights[n_classes:] *= rng.random(n_rows - n_classes) < 0.9
    return X, y, weights, 10 ** rng.uniform(-6, 6)


def disguise(X, rng):
    forms = [np.asfortranarray, sparse.csc_matrix, sparse.csr_array, np.ndarray.tolist]
    return forms[rng.integers(len(forms))](X)


def losses(kind, scores, y):
    if kind == "softmax":
        return logsumexp(scores - scores[np.arange(len(y)), y, None], axis=1)
    if kind == "ridge":
        return (scores[:, 0] - y) ** 2
    margins = (2 * y - 1) * scores[:, 0]
    if kind == "logistic":
        return np.logaddexp(0, -margins)
    # Rounding the intercept to float64 moves the margins of far-off rows by about this much.
    return np.maximum(0, 1 - 1e-8 - margins) ** (1 if kind == "hinge" else 2)


def check_draw(kind, seed):
    rng = np.random.default_rng(seed)
    X, y, weights, C = draw(rng, 3 if kind == "softmax" else 2)
    X.flags.writeable = False
    model = MODELS[kind](C).fit(disguise(X, rng), y, weights)

    # The search runs on standardised columns, from the answer, in units of its objective.
    centre = X.mean(axis=0)
    spread = np.maximum(X.std(axis=0), 1e-9 * np.abs(centre)) + (~X.any(axis=0))
    Z, coef = (X - centre) / spread, np.atleast_2d(model.coef_)
    answer = np.column_stack([coef * spread, model.intercept_ + coef @ centre])

    def objective(flat):
        w = flat.reshape(answer.shape)
        loss = C * weights @ losses(kind, Z @ w[:, :-1].T + w[:, -1], y)
        return loss + np.sum((w[:, :-1] / spread) ** 2) / 2

    reached = objective(answer.ravel())
    with np.errstate(all="ignore"):
        best = optimize.minimize(
            lambda flat: objective(flat) / reached,
            answer.ravel(),
            method="SLSQP",
            options={"maxiter": 20},
        )
    rounding = 1e-16 * C * weights.sum() if kind == "ridge" else 0
    # The search itself may end in NaN. It then found nothing better than its start, which is 1.
    assert np.isfinite(answer).all()
    assert np.fmin(best.fun, 1) * reached >= reached * (1 - 2e-4) - rounding


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("kind", MODELS)
def test_no_search_improves_on_the_answer(kind, seed, monkeypatch):
    monkeypatch.setattr(design, "DENSE_FROM", np.inf)
    check_draw(kind, seed)

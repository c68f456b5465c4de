"""Whether a learned map beats plain scaling, on rows that it never saw."""

import numpy as np
from scipy import linalg
from sklearn.metrics.pairwise import euclidean_distances

from kinlearn.data.arrays import Floats
from kinlearn.metric.objective import RidgeSetting
from kinlearn.metric.training import Learner, Pool

# A map, the rows that it learned from, and rows that it never saw.
Trial = tuple[Learner, Pool, Pool]

# It fits this many rows, or up to twice as many where it scores more.
_FITTED = 1_000

# On fewer held-out rows than this, the learned map must lead by a standard error.
_ENOUGH_ROWS = 100


def squared_errors(learner: Learner, seen: Pool, unseen: Pool) -> Floats:
    """Fit ridge regression to some mapped rows, and return its errors on the unseen ones."""
    seen, setting = _sample(seen, unseen), RidgeSetting.of(learner.parameters["kernel"])
    rows, queries = (learner.mapped(pool.features).astype(np.float64) for pool in (seen, unseen))

    def kernel(squares: Floats) -> Floats:
        return np.exp(-setting.gamma * squares ** (setting.power / 2))

    matrix = kernel(euclidean_distances(rows, squared=True)) + np.diag(setting.alpha / seen.weights)
    mean = seen.targets.mean(axis=0)
    coef = linalg.cho_solve(linalg.cho_factor(matrix), seen.targets - mean)
    predictions = kernel(euclidean_distances(queries, rows, squared=True)) @ coef + mean
    errors: Floats = unseen.weights * np.sum((predictions - unseen.targets) ** 2, axis=1)
    return errors


def neighbour_errors(learner: Learner, seen: Pool, unseen: Pool) -> Floats:
    """Return the errors of the mean of each unseen row's five nearest mapped rows."""
    seen = _sample(seen, unseen)
    rows, queries = (learner.mapped(pool.features) for pool in (seen, unseen))
    nearest = euclidean_distances(queries, rows, squared=True).argpartition(5)[:, :5]
    misses = seen.targets[nearest].mean(axis=1) - unseen.targets
    errors: Floats = unseen.weights * np.sum(misses**2, axis=1)
    return errors


def helps(learned: Trial, plain: Trial) -> bool:
    """Tell whether the learned map beats the mean, and plain scaling.

    Ridge regression fits a linear target under either, so neighbours break its ties.
    """
    errors, unseen = squared_errors(*learned), learned[2]
    if _lead(errors, unseen.weights * np.sum(unseen.targets**2, axis=1)) <= 1.5:
        return False
    lead = _lead(errors, squared_errors(*plain))
    if lead > (len(unseen) < _ENOUGH_ROWS):
        return True
    return lead > -3 and _lead(neighbour_errors(*learned), neighbour_errors(*plain)) > 3


def _sample(seen: Pool, unseen: Pool) -> Pool:
    return seen[: min(max(_FITTED, len(unseen)), 2 * _FITTED)]


def _lead(errors: Floats, others: Floats) -> float:
    """Return by how many standard errors the first errors are the smaller."""
    gains = others - errors
    return float(gains.mean() * np.sqrt(len(gains)) / (gains.std() + 1e-30))

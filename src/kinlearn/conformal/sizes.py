"""A model of where errors are large."""

import numpy as np

from kinlearn.data.arrays import Floats

_PENALTY = 10.0


def fit_sizes(terms: Floats, errors: Floats, evidence: Floats) -> Floats:
    """Return the weights at which exp(weights · terms) is the mean size of an error.

    This is gamma regression by Fisher scoring. The first term is a constant, and has no penalty.
    `evidence` is how many independent rows each row counts for.
    """
    sizes = np.abs(errors) + 0.02 * np.abs(errors).mean() + 1e-300
    penalty = np.append(1e-9, np.full(terms.shape[1] - 1, _PENALTY))
    inverse = np.linalg.inv(terms.T @ (evidence[:, None] * terms) + np.diag(penalty))
    weights = np.append(np.log(sizes.mean()), np.zeros(terms.shape[1] - 1))
    for _ in range(20):
        slopes = evidence * (sizes / np.exp(terms @ weights) - 1).clip(max=8)
        weights += 0.7 * inverse @ (terms.T @ slopes - penalty * weights)
    return weights

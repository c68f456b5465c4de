"""Matrix scaling: letting each class's probability depend on the scores of all the classes."""

import numpy as np

from kinlearn.data.arrays import Floats, Indices
from kinlearn.linear.classifiers import LogisticRegression
from kinlearn.stopping import Deadline

# The matrix needs this many held-out rows for each of its entries.
_ROWS_PER_ENTRY = 300


def learn_mixing(scores: Floats, codes: Indices, weights: Floats) -> Floats | None:
    """Return the matrix to multiply scores by, if there are over two classes and rows to spare."""
    n_rows, n_classes = scores.shape
    has_every_class = len(np.unique(codes)) == n_classes
    if n_classes == 2 or n_rows < _ROWS_PER_ENTRY * n_classes**2 or not has_every_class:
        return None
    spread, model = float(scores.std()) or 1.0, LogisticRegression(C=10)
    model.fit_by(Deadline(), scores / spread, codes, weights / weights.mean())
    return np.asarray(model.coef_.T / spread)

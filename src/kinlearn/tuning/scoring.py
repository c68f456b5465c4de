"""What the searches share in scoring a model on held-out rows."""

import numpy as np
from sklearn.base import BaseEstimator

from kinlearn.data.arrays import Data, Floats, Labels


def check_one_scorer(scoring: object) -> None:
    """Refuse the lists and dictionaries of scorers that scikit-learn's searches also take."""
    if not (scoring is None or isinstance(scoring, str) or callable(scoring)):
        raise ValueError(f"scoring must be None, one score's name or a scorer, not {scoring!r}.")


def accuracy(
    model: BaseEstimator, X: Data, y: Labels, sample_weight: Floats | None = None
) -> float:
    """Score as scikit-learn does, but without checks that take longer than a small fit."""
    return float(np.average(model.predict(X) == y, weights=sample_weight))

"""What each column adds to a linear model's score."""

import numpy as np
from scipy import sparse

from kinlearn.auto.model import ScaledModel
from kinlearn.data.arrays import Data, Floats


def linear_terms(model: ScaledModel, scaled: Data) -> Floats:
    """Return a term for each row and given column, against a typical row.

    For classes the score is that of the predicted class. For a regression the terms are in the
    target's unit, or in its logarithm.
    """
    view, coef = model.view_, np.atleast_2d(model.estimator_.coef_).astype(np.float64)
    if view.target is not None:
        weights, chosen = coef * view.target.spread, np.zeros(scaled.shape[0], np.int64)
    else:
        weights = coef if len(coef) > 1 else np.vstack([-coef, coef])
        chosen = np.searchsorted(model.classes_, model.predict_scaled(scaled))
    sources = np.arange(coef.shape[1]) if view.scaler is None else view.scaler.sources
    origins, n_columns = view.origins(sources.max() + 1)
    terms, entries = np.zeros((scaled.shape[0], n_columns)), sparse.coo_array(scaled)
    parts = entries.data * weights[chosen[entries.row], entries.col]
    np.add.at(terms, (entries.row, origins[sources][entries.col]), parts)
    return terms

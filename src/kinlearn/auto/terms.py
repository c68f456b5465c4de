"""What each column adds to a linear model's score."""

import numpy as np

from kinlearn.auto.model import ScaledModel
from kinlearn.data.arrays import Data, Floats
from kinlearn.data.rows import as_dense


def linear_terms(model: ScaledModel, scaled: Data) -> Floats:
    """Return a term for each row and given column, against a typical row.

    For classes the score is that of the predicted class. For a regression the terms are in the
    target's unit, or in its logarithm.
    """
    view, coef = model.view_, np.atleast_2d(model.estimator_.coef_)
    if view.target is not None:
        weights = coef * view.target.spread
    else:
        winners = np.searchsorted(model.classes_, model.predict_scaled(scaled))
        weights = coef[winners] if len(coef) > 1 else (2 * winners[:, None] - 1) * coef
    sources = np.arange(coef.shape[1]) if view.scaler is None else view.scaler.sources
    origins, n_columns = view.origins(sources.max() + 1)
    terms = np.zeros((n_columns, scaled.shape[0]))
    np.add.at(terms, origins[sources], (as_dense(scaled) * weights).T)
    return terms.T

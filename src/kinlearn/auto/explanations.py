"""What a tuned model can say besides its predictions."""

from abc import abstractmethod
from typing import Any

import numpy as np
from sklearn.base import is_regressor

from kinlearn.auto.scaled_model import ScaledModel
from kinlearn.data.arrays import Data, Floats, Indices, Input
from kinlearn.data.checks import check_integer, check_number
from kinlearn.data.rows import as_dense
from kinlearn.fitted import derived
from kinlearn.kernels import Kernel
from kinlearn.neighbors import NearestNeighbors

_TRAIN_AGAIN = "This model was saved by kinlearn 0.1, which kept no {}. Train it again."


class NotKept(ValueError, AttributeError):
    """An older model file lacks something. As an `AttributeError`, it lets `hasattr` say so."""


class Explained:
    """Importances and similar rows, for anything that holds a tuned model."""

    @property
    @abstractmethod
    def _model(self) -> ScaledModel: ...

    @property
    def feature_importances_(self) -> Floats:
        """One for each column as it was given. They add up to 1.

        Each is the rise in held-out squared error when that column is shuffled. With over 150
        columns, it is the variance of the predictions that the column alone accounts for.
        """
        shares: Floats = _kept(self._model, "importances_", "importances")
        return shares

    def similar_rows(self, X: Input, n: int = 5) -> tuple[Floats, Indices]:
        """Return the distances and the positions of the `n` training rows most like each query.

        It looks among the rows that the model keeps: all of them, the support vectors or the
        landmarks. If those are fewer than `n`, it gives them all. A linear model keeps none.
        """
        positions = _kept(self._model, "positions_", "positions of its rows")
        distances, places = self.similar_places(self._model.scaled(self._queries(X)), n)
        return distances, positions[places]

    def similar_places(self, scaled: Data, n: int) -> tuple[Floats, Indices]:
        """Do the same for scaled rows, and give places among the rows that were fitted."""
        search, places = self._kept_rows
        count = min(check_integer("n", n, at_least=1), search.n_samples_fit_)
        distances, found = search.kneighbors(scaled, count)
        return distances, found if places is None else places[found]

    def _queries(self, X: Input) -> Input:
        """Return the rows as the tuned model takes them."""
        return X

    @derived
    def _kept_rows(self) -> tuple[Any, Indices | None]:
        estimator = self._model.estimator_
        if hasattr(estimator, "kneighbors"):
            return estimator, None
        if hasattr(estimator, "X_fit_"):
            return _search(estimator.kernel_, estimator.X_fit_), None
        rows = getattr(estimator, "support_vectors_", getattr(estimator, "landmarks_", None))
        if rows is None or not rows.shape[0]:
            raise ValueError(
                f"A {type(estimator).__name__} keeps no training rows. `feature_importances_` and "
                "the coefficients of a linear model say what it goes by."
            )
        places = _kept(estimator, "support_", "positions of its landmarks")
        return _search(estimator.kernel_, rows), places


def _search(kernel: Kernel, rows: Data) -> NearestNeighbors:
    metric = kernel if kernel.takes != "vectors" and kernel.gives_metric else "euclidean"
    return NearestNeighbors(metric=metric).fit(rows)


def intervals_of(model: ScaledModel, rows: Data, coverage: float) -> Floats:
    """Return the bounds for encoded rows."""
    if not 0 < check_number("coverage", coverage) < 1:
        raise ValueError(f"coverage must be between 0 and 1, such as 0.9, not {coverage!r}.")
    intervals = _kept(model, "intervals_", "out-of-fold errors")
    if intervals is None:
        raise ValueError("There were too few rows, or too little time, to measure held-out errors.")
    estimates = model.scaled_target(model.predict_scaled(model.transformed(rows)))
    widths = intervals.half_widths(rows, estimates, coverage)
    with np.errstate(over="ignore"):
        bounds = np.column_stack([estimates - widths, estimates + widths])
        bounds = bounds * model.target_spread_ + model.target_centre_
        limited: Floats = np.exp(bounds) if model.log else bounds.clip(min=model.target_range_[0])
    return limited


def linear_terms(model: ScaledModel, scaled: Data) -> Floats:
    """Return what each given column adds to a linear model's score, against a typical row.

    For classes the score is that of the predicted class. For a regression the terms are in the
    target's unit, or in its logarithm.
    """
    assert model.schema_ is not None
    coef = np.atleast_2d(model.estimator_.coef_)
    if is_regressor(model):
        weights = coef * model.target_spread_
    else:
        winners = np.searchsorted(model.classes_, model.estimator_.predict(scaled))
        weights = coef[winners] if len(coef) > 1 else (2 * winners[:, None] - 1) * coef
    terms = np.zeros((len(model.schema_.inputs), scaled.shape[0]))
    np.add.at(terms, model.schema_.origins, (as_dense(scaled) * weights).T)
    return terms.T


def _kept(model: object, attribute: str, what: str) -> Any:
    if not hasattr(model, attribute):
        raise NotKept(_TRAIN_AGAIN.format(what))
    return getattr(model, attribute)

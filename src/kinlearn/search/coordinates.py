"""Distances that are Minkowski's, or the cosine distance, after a change of coordinates."""

from typing import Any

import numpy as np

from kinlearn.data.arrays import Data, Floats
from kinlearn.data.rows import as_contiguous, scaled_columns
from kinlearn.formulas import Vectors
from kinlearn.matrices import values_of
from kinlearn.search.metrics import Cosine, Metric, Minkowski

# A covariance is singular to float64 if its correlations have an eigenvalue below this.
_SINGULAR = 1e-12


def weighted(reference: Data, p: float, w: Any = None) -> Metric:
    """(Σ wᵢ |aᵢ - bᵢ|^p)^(1/p). If p is infinite, a weight says only whether its column counts."""
    if w is None:
        return Minkowski(reference, p)
    weights = _by_column("w", w, reference)
    if (weights < 0).any():
        raise ValueError("The metric's w cannot contain negative weights.")
    factors = np.where(weights > 0, weights ** (1 / p), 0.0)
    return _after(lambda rows: scaled_columns(rows, factors), reference, p)


def standardised(reference: Data, V: Any = None) -> Metric:
    """The Euclidean distance in standard deviations, by default those of the training rows."""
    if V is None:
        # A constant column keeps its own unit.
        rows = as_contiguous(reference)
        V = np.var(rows - rows[0], axis=0, ddof=int(len(rows) > 1))
        V[V == 0] = 1
    if ((variances := _by_column("V", V, reference)) <= 0).any():
        raise ValueError("The metric's V must hold a positive variance for each column.")
    return weighted(reference, 2.0, 1 / variances)


def mahalanobis(reference: Data, V: Any = None, VI: Any = None) -> Metric:
    """sqrt((a - b)ᵀ VI (a - b)). By default VI is the inverse covariance of the training rows."""
    rows = as_contiguous(reference)
    if V is None and VI is None:
        V = np.atleast_2d(np.cov(rows, rowvar=False, ddof=int(len(rows) > 1)))
    name, matrix = "V" if VI is None else "VI", np.asarray(V if VI is None else VI, np.float64)
    if matrix.shape != (rows.shape[1],) * 2 or not np.isfinite(matrix).all():
        raise ValueError(
            f"The metric's {name} must be a finite {rows.shape[1]} x {rows.shape[1]} matrix."
        )
    units = np.sqrt(np.abs(matrix.diagonal()))
    # The variance of a constant column is 0 only to rounding.
    has_constant = (units <= 1e-14 * np.abs(rows[0])).any()
    units[units == 0] = 1
    values, axes = np.linalg.eigh((matrix + matrix.T) / 2 / np.outer(units, units))
    if values[0] < -1e-8:
        raise ValueError(f"The metric's {name} is not positive definite, so it gives no distance.")
    if VI is None and (has_constant or values[0] < _SINGULAR):
        raise ValueError(
            "The covariance is singular: a column is constant or follows from others, or there are "
            "too few rows. Drop such columns, or give its pseudo-inverse as VI."
        )
    stretch = np.sqrt(values.clip(0))[:, None] * units
    basis = axes.T / stretch if VI is None else axes.T * stretch
    held, centre = Vectors(np.ascontiguousarray(basis), "dot"), rows.mean(axis=0)
    # BLAS would round a row differently in another batch.
    return _after(
        lambda X: values_of(held, Vectors(as_contiguous(X) - centre, "dot"), 1), rows, 2.0
    )


def haversine(reference: Data) -> Metric:
    """The angle between two points of a sphere, which rises with the chord between them."""
    if reference.shape[1] != 2:
        raise ValueError(
            f"The haversine metric takes latitude and longitude, not {reference.shape[1]} columns."
        )
    metric = _after(_on_sphere, reference, 2.0)
    metric.report = lambda chords: 2 * np.arcsin(np.minimum(chords / 2, 1))
    return metric


def correlation(reference: Data) -> Metric:
    """The cosine distance of centred rows. A constant row is at 1 from all but its like."""

    def centred(rows: Data) -> Floats:
        moved = as_contiguous(rows) - as_contiguous(rows[:, :1])
        moved -= moved.mean(axis=1, keepdims=True)
        return moved

    metric = Cosine(centred(reference[:1]))
    metric.coordinates = centred
    return metric


def _on_sphere(rows: Data) -> Floats:
    latitude, longitude = as_contiguous(rows).T
    if (outside := np.abs(latitude) > np.pi / 2 + 1e-6).any():
        raise ValueError(
            f"The latitude on row {outside.argmax()}, {latitude[outside][0]:g}, is out of range. "
            "Give latitude and then longitude, in radians, as numpy.radians does."
        )
    across = np.cos(latitude)
    return np.column_stack(
        [across * np.cos(longitude), across * np.sin(longitude), np.sin(latitude)]
    )


def _after(coordinates: Any, reference: Data, p: float) -> Metric:
    metric = Minkowski(coordinates(reference), p)
    metric.coordinates = coordinates
    return metric


def _by_column(name: str, given: Any, reference: Data) -> Floats:
    values = np.asarray(given, np.float64)
    if values.shape != (reference.shape[1],) or not np.isfinite(values).all():
        raise ValueError(
            f"The metric's {name} must hold a number for each of {reference.shape[1]} features."
        )
    return values

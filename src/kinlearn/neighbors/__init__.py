"""Estimators that predict from the nearest, or the mutually nearest, training rows."""

from kinlearn.neighbors.graphs import (
    Hubness,
    Occurrences,
    hubness,
    kneighbors_graph,
    mutual_neighbors_graph,
    radius_neighbors_graph,
)
from kinlearn.neighbors.mutual import MutualNeighborsClassifier, MutualNeighborsRegressor
from kinlearn.neighbors.nearest import NearestNeighbors
from kinlearn.neighbors.outliers import LocalOutlierFactor
from kinlearn.neighbors.plain import KNeighborsClassifier, KNeighborsRegressor
from kinlearn.neighbors.radius import RadiusNeighborsClassifier, RadiusNeighborsRegressor
from kinlearn.neighbors.selection import DataSplit
from kinlearn.neighbors.transformer import KNeighborsTransformer

__all__ = [
    "DataSplit",
    "Hubness",
    "KNeighborsClassifier",
    "KNeighborsRegressor",
    "KNeighborsTransformer",
    "LocalOutlierFactor",
    "MutualNeighborsClassifier",
    "MutualNeighborsRegressor",
    "NearestNeighbors",
    "Occurrences",
    "RadiusNeighborsClassifier",
    "RadiusNeighborsRegressor",
    "hubness",
    "kneighbors_graph",
    "mutual_neighbors_graph",
    "radius_neighbors_graph",
]

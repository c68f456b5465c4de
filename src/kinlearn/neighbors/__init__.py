"""Estimators that predict from the nearest, or the mutually nearest, training rows."""

from kinlearn.neighbors.graphs import Hubness, Occurrences, hubness, mutual_neighbors_graph
from kinlearn.neighbors.mutual import MutualNeighborsClassifier, MutualNeighborsRegressor
from kinlearn.neighbors.nearest import NearestNeighbors
from kinlearn.neighbors.plain import KNeighborsClassifier, KNeighborsRegressor
from kinlearn.neighbors.selection import DataSplit

__all__ = [
    "DataSplit",
    "Hubness",
    "KNeighborsClassifier",
    "KNeighborsRegressor",
    "MutualNeighborsClassifier",
    "MutualNeighborsRegressor",
    "NearestNeighbors",
    "Occurrences",
    "hubness",
    "mutual_neighbors_graph",
]

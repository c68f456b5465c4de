"""The neighbour rules read literally, on whole matrices of distances, and rows to try them on."""

import numpy as np
from scipy.spatial.distance import cdist


def closer(a, b):
    return a < b * (1 - 1e-10)


def among_nearest(to_query, k):
    """Which rows have fewer than k rows strictly closer to the query."""
    return closer(to_query[None, :], to_query[:, None]).sum(axis=1) < k


def mutual(to_query, between, k):
    """Which of those also have fewer than k other rows strictly closer to them than the query."""
    others = ~np.eye(len(between), dtype=bool)
    return among_nearest(to_query, k) & (
        (closer(between, to_query[:, None]) & others).sum(axis=1) < k
    )


def shares(to_query, between, k, *, is_mutual, on_empty="knn", weights="uniform"):
    """Each row's share in one estimate."""
    voting = mutual(to_query, between, k) if is_mutual else among_nearest(to_query, k)
    if not voting.any():
        if on_empty != "knn":
            return np.full(len(voting), 0.0 if on_empty == "zero" else np.nan)
        voting = among_nearest(to_query, k)
    if weights == "distance":
        touching = voting & (to_query == 0)
        voting = touching if touching.any() else voting / np.where(voting, to_query, 1)
    return voting / voting.sum()


def all_shares(X, queries, k, distance=cdist, **rule):
    between = distance(X, X)
    return np.array([shares(row, between, k, **rule) for row in distance(queries, X)])


def elect(row_shares, to_query, codes):
    """The class with the most votes, then the nearest on average, then the first."""
    votes = np.bincount(codes, row_shares)
    tied = np.flatnonzero(~closer(votes, votes.max()))
    means = np.array([to_query[(codes == code) & (row_shares > 0)].mean() for code in tied])
    return tied[~closer(means.min(), means)][0]


def leave_one_out_error(X, Y, k, distance=cdist, **rule):
    between, errors = distance(X, X), []
    for i in range(len(Y)):
        rest = np.delete(np.arange(len(Y)), i)
        estimate = shares(between[i, rest], between[np.ix_(rest, rest)], k, **rule) @ Y[rest]
        errors.append((estimate - Y[i]) ** 2)
    return np.mean(errors)


def draw_rows(kind, random, n, width=3):
    """Continuous rows, or whole numbers or tenths full of ties and repeats."""
    if kind == "continuous":
        return random.normal(size=(n, width))
    return random.integers(0, 4, (n, width)) * (0.1 if kind == "tenths" else 1.0)


KINDS = ("continuous", "whole", "tenths")

"""The ways in which candidates see the rows: scaled, on a log target, and through the metric."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from sklearn.base import clone

from kinlearn.auto.examples import Examples
from kinlearn.auto.families import METRIC_FAMILIES, Entrant
from kinlearn.auto.request import Request
from kinlearn.auto.rotation import rotated
from kinlearn.auto.scaled_model import ScaledModel
from kinlearn.data.arrays import Data, Indices
from kinlearn.data.forms import dense_width
from kinlearn.metric import LearnedMetric
from kinlearn.stopping import Deadline
from kinlearn.tuning.cross_validation import Candidate, CrossValidation, score_candidates
from kinlearn.tuning.folds import Fold
from kinlearn.tuning.jobs import Jobs
from kinlearn.tuning.proposals import params_at
from kinlearn.tuning.sweeps import Sample

Steps = list[Callable[[Sample], Sample]]

# Wider rows are images, embeddings or text, whose columns already count alike.
_MOST_METRIC_COLUMNS = 300
_FEWEST_METRIC_ROWS, _LEAST_METRIC_SECONDS = 100, 2.0

# From the first count of rows, one metric serves every fold. It must not learn from rows that are
# scored, so only the first folds are: as many as hold the second count, and at most 40% of the
# rows.
_SHARED_FROM, _ENOUGH_SCORED, _MOST_SCORED = 800, 1_500, 0.41
_MOST_SHARED_ROWS = 20_000


def metric_for(request: Request, sample: Data, n_rows: int, seconds: float) -> LearnedMetric | None:
    """Return the metric to try, unless the rows are no table or the distance is fixed."""
    is_fixed = not request.scale or request.kernel is not None or request.gamma is not None
    suits = 0 < dense_width(sample) <= _MOST_METRIC_COLUMNS and n_rows >= _FEWEST_METRIC_ROWS
    if (
        is_fixed
        or not suits
        or seconds < _LEAST_METRIC_SECONDS
        or not request.asks_for(METRIC_FAMILIES)
    ):
        return None
    share = 0.15 if n_rows >= _SHARED_FROM and request.counts_folds else 0.04
    return LearnedMetric(
        time_limit=None if math.isinf(seconds) else share * seconds, n_jobs=request.n_jobs
    )


def folds_beside_a_metric(folds: Sequence[Fold], n_rows: int) -> Sequence[Fold]:
    """Return the folds to score, if one metric is to learn from the other rows."""
    if n_rows < _SHARED_FROM:
        return folds
    scored = np.cumsum([len(fold.test) for fold in folds])
    most = max(1, int(np.count_nonzero(scored <= _MOST_SCORED * n_rows)))
    return folds[: min(most, 1 + int(np.searchsorted(scored, _ENOUGH_SCORED)))]


def never_scored(folds: Sequence[Fold], n_rows: int) -> Indices | None:
    """Return the rows that every fold trains on, if they are enough for one metric to serve all."""
    counts = np.bincount(np.concatenate([fold.train for fold in folds]), minlength=n_rows)
    rows = folds[0].train[counts[folds[0].train] == len(folds)]
    return (
        rows[:_MOST_SHARED_ROWS] if n_rows >= _SHARED_FROM and len(rows) >= 0.4 * n_rows else None
    )


def plain_steps(request: Request, wrapper: ScaledModel) -> Steps:
    # Another kernel, or the user's own estimator or scorer, may look at single columns.
    named = all(isinstance(family, str) for family in request.named or ())
    rotatable = named and request.kernel is None and not callable(request.scoring)
    return [wrapper.preprocess, *([rotated] if rotatable else [])]


def mapped_steps(
    wrapper: ScaledModel, X: Data, examples: Examples, shared: Indices | None
) -> Steps:
    """Learn the metric once from the `shared` rows, or without any in each fold."""
    if shared is None:
        return [wrapper.preprocess]
    learned = clone(wrapper)
    learned.learn(
        X[shared],
        examples.y[shared],
        None if examples.weights is None else examples.weights[shared],
    )
    return [learned.apply]


def log_is_better(
    data: CrossValidation, wrapper: ScaledModel, entrant: Entrant, n_rows: int, deadline: Deadline
) -> bool:
    """Score an entrant's first candidate on the target, and on its logarithm."""
    views = {str(log): [clone(wrapper).set_params(log=log).preprocess] for log in (False, True)}
    folds = [Fold(fold.train[:n_rows], fold.test) for fold in data.folds]
    data = replace(data, folds=folds, views=views)
    start = params_at(entrant.axes, tuple(axis.start for axis in entrant.axes))
    candidates = [Candidate(entrant.estimator, start, view=view) for view in views]
    found = (
        dict(score_candidates(Jobs(data, data.workers), candidates, deadline.share(0.1)))
        if folds
        else {}
    )
    plain, logged = (found[c].score if c in found else -math.inf for c in candidates)
    return logged > plain > -math.inf

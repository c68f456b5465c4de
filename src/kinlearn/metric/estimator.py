"""The learned metric, as a transformer."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from kinlearn.backends.blas import blas_threads_for
from kinlearn.data.arrays import Data, Floats, Indices, Input
from kinlearn.data.checks import check_integer, check_weights
from kinlearn.data.inputs import read_rows
from kinlearn.data.rows import as_dense
from kinlearn.data.scaling import learn_scaling
from kinlearn.fitted import forget_fit
from kinlearn.kernels import Exponential
from kinlearn.metric.bins import Bins
from kinlearn.metric.mapping import Mapping
from kinlearn.metric.objective import RidgeSetting
from kinlearn.metric.targets import as_regression
from kinlearn.metric.training import Learner, Pool
from kinlearn.metric.validation import helps
from kinlearn.resources import require_memory, thread_count
from kinlearn.stopping import Deadline

# It learns from at most this many rows, and fewer if they would hold more numbers than the second.
_MOST_ROWS, _MOST_NUMBERS = 48_000, 12_000_000
_FEWEST_ROWS = 40

# So many rows show the spread of each bin.
_SAMPLE_ROWS = 10_000

# The shares of so many rows stay in the processor's cache.
_ROWS_AT_ONCE = 256

# This share of the rows, up to a count, is held out for this share of the steps.
_HELD_OUT, _MOST_HELD_OUT, _STEPS_UNSEEN = 0.2, 8_000, 0.6
_PLAIN_STEPS = 12

# The main directions that hold this share of the variance are kept, up to a count.
_VARIANCE_KEPT, _MOST_DIRECTIONS = 0.999, 96


class LearnedMetric(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Maps rows so that the Euclidean distance between them reflects the target.

    It learns a rising curve and a weight for each column, and a mixing of the columns, that make
    kernel ridge regression accurate. Any estimator can follow it in a pipeline. If that does not
    beat plain scaling on rows that it never saw, it only scales.

    Words and booleans in `y` are classes, and so are a few whole numbers that each recur. Give `y`
    as a column, or several, to have it read as numbers whatever it holds.

    Parameters
    ----------
    max_iter : int, default=100
        The steps of learning. Each reads at most 1,280 rows, however many there are.
    time_limit : float, optional
        Seconds after which to stop learning.
    random_state : int or RandomState, default=0
    n_jobs : int, optional
        Threads. By default, every core.

    Attributes
    ----------
    feature_importances_ : ndarray
        Each column's share of the squared distances between mapped rows. They add up to 1.
    learned_ : bool
        False if it fell back to plain scaling.
    kernel_, alpha_ : Exponential, float
        The parameters of `KernelRidge` that suit the mapped rows.
    n_iter_ : int

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(300, 5))
    >>> metric = LearnedMetric().fit(X, np.sin(2 * X[:, 3]))
    >>> int(metric.feature_importances_.argmax())
    3
    """

    bins_: Bins | None

    def __init__(
        self,
        *,
        max_iter: int = 100,
        time_limit: float | None = None,
        random_state: Input = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.max_iter = max_iter
        self.time_limit = time_limit
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Input, y: Input, sample_weight: Input = None) -> Self:
        """Learn the map. A row's weight is how much its error counts."""
        deadline = Deadline.after(self.time_limit)
        forget_fit(self)
        X = read_rows(self, X, "vectors", reset=True)
        targets = partial(as_regression, y, X.shape[0])
        weights = check_weights(sample_weight, X.shape[0])
        return self._fit(deadline, X, targets, weights, checked=True)

    def fit_unchecked(self, deadline: Deadline, X: Data, targets: Floats, weights: Input) -> Self:
        """Learn the map of checked rows, for a caller that will itself judge whether it helps."""
        self.n_features_in_, weights = X.shape[1], check_weights(weights, X.shape[0])
        return self._fit(deadline, X, targets.__getitem__, weights, checked=False)

    def transform(self, X: Input) -> Floats:
        """Return the mapped rows. A learned curve is flat beyond its training values."""
        check_is_fitted(self, "projection_")
        return self.mapped(read_rows(self, X, "vectors", reset=False))

    def mapped(self, X: Data) -> Floats:
        """Map checked rows to an array, whatever output scikit-learn has been set to give."""
        shape = X.shape[0], self._n_features_out
        require_memory(8 * shape[0] * shape[1], f"{shape[0]:,} x {shape[1]:,} mapped rows")
        mapped = np.empty(shape)
        with blas_threads_for(mapped.size * 16, self.n_jobs) if shape[0] > 16 else nullcontext():
            for start in range(0, shape[0], _ROWS_AT_ONCE):
                rows = as_dense(X[start : start + _ROWS_AT_ONCE])
                features = rows if self.bins_ is None else self.bins_.shares(rows)
                mapped[start : start + _ROWS_AT_ONCE] = (features - self.origin_) @ self.projection_
        return mapped

    def curve(self, column: int) -> tuple[Floats, Floats]:
        """Return values of a column, and the distance along the mapped path up to each of them."""
        check_is_fitted(self, "projection_")
        if self.bins_ is None:
            raise ValueError("This metric fell back to plain scaling, so it has no curves.")
        own = np.flatnonzero(self.bins_.columns == column)
        lengths = np.linalg.norm(as_dense(self.projection_[own]), axis=1)
        return np.append(self.bins_.low[own[:1]], self.bins_.high[own]), np.append(
            0, lengths.cumsum()
        )[: 2 * len(own)]

    def _fit(
        self,
        deadline: Deadline,
        X: Data,
        targets_of: Callable[[Indices], Floats],
        weights: Floats,
        *,
        checked: bool,
    ) -> Self:
        check_integer("max_iter", self.max_iter, at_least=1)
        random = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        most = min(_MOST_ROWS, max(500, _MOST_NUMBERS // X.shape[1]))
        ids = random.permutation(np.flatnonzero(weights))[:most]
        rows, pool = Pool.without_copies(as_dense(X[ids]), targets_of(ids), weights[ids])

        centre, spread = learn_scaling(rows, "standard")
        variances = np.var((rows - centre) / spread, axis=0)
        spread *= np.sqrt(2 * variances.sum()) or 1
        pool = replace(pool, features=((rows - centre) / spread).astype(np.float32))
        self.bins_, self.origin_, self.n_iter_ = None, centre, 1
        make = partial(Learner, random=random, threads=thread_count(self.n_jobs))
        plain = make(None, _PLAIN_STEPS)
        can_learn = len(rows) >= _FEWEST_ROWS and pool.targets.any() and variances.any()
        with blas_threads_for(0):
            rival = plain if checked else None
            if not (can_learn and self._learn(rows, pool, rival, make, deadline)):
                self._keep(sparse.diags_array(1 / spread, format="csr"), plain, variances)
        # The estimator that follows will see every copy, and so needs that much more penalty.
        self.alpha_ *= len(ids) / len(rows)
        return self

    def _learn(
        self,
        rows: Floats,
        scaled: Pool,
        plain: Learner | None,
        make: Callable[[Mapping, int], Learner],
        deadline: Deadline,
    ) -> bool:
        """Learn the map. Given a `plain` rival, give up unless it beats that on unseen rows."""
        bins = Bins.learn(rows)
        origin = bins.shares(rows[:_SAMPLE_ROWS]).mean(axis=0)
        runs = np.array_split(rows, 1 + len(rows) // _ROWS_AT_ONCE)
        shares = np.vstack([(bins.shares(run) - origin).astype(np.float32) for run in runs])
        pool = replace(scaled, features=shares)
        mapping = Mapping(bins, pool.features[:_SAMPLE_ROWS])
        n_steps = self.max_iter
        learner = make(mapping, n_steps)
        if plain is not None:
            cut = min(_MOST_HELD_OUT, int(_HELD_OUT * len(rows)))
            plain.run(scaled[cut:], _PLAIN_STEPS, deadline.share(0.1))
            unseen_steps = max(1, round(_STEPS_UNSEEN * n_steps))
            learner.run(pool[cut:], unseen_steps, deadline.share(_STEPS_UNSEEN))
            self.n_iter_ = max(1, learner.steps)
            if not helps((learner, pool[cut:], pool[:cut]), (plain, scaled[cut:], scaled[:cut])):
                return False
        learner.run(pool, n_steps, deadline)

        matrix, sample = mapping.matrix(learner.parameters), pool.features[:3000].astype(np.float64)
        variances = np.zeros(rows.shape[1])
        for column in mapping.used:
            own = np.flatnonzero(bins.columns == column)
            variances[column] = np.sum(
                (sample[:, own].T @ sample[:, own]) * (matrix[own] @ matrix[own].T).toarray()
            )
        self.bins_, self.origin_, self.n_iter_ = bins, origin, max(1, learner.steps)
        self._keep(
            _compressed(matrix, pool.features[:_SAMPLE_ROWS]) if mapping.is_mixed else matrix,
            learner,
            variances,
        )
        return True

    def _keep(self, projection: Data, learner: Learner, variances: Floats) -> None:
        """Scale the map so that the kernel's gamma is 1."""
        setting = RidgeSetting.of(learner.parameters["kernel"])
        self.learned_ = self.bins_ is not None
        self.kernel_, self.alpha_ = Exponential(1.0, round(setting.power, 2)), setting.alpha
        shares = variances if variances.any() else np.ones(len(variances))
        self.feature_importances_ = shares / shares.sum()
        self.projection_ = projection * setting.gamma ** (1 / setting.power)

    @property
    def _n_features_out(self) -> int:
        return int(self.projection_.shape[1])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.target_tags.required = True
        return tags


def _compressed(matrix: Data, shares: Data) -> Floats:
    """Follow the map by a rotation to its main directions, so that later work has fewer columns."""
    dense = matrix.toarray()
    variances, directions = np.linalg.eigh(dense.T @ (shares.T @ shares) @ dense)
    held = np.cumsum(variances[::-1]) / variances.sum()
    count = min(_MOST_DIRECTIONS, 1 + int(np.searchsorted(held, _VARIANCE_KEPT)))
    projection: Floats = dense @ directions[:, ::-1][:, :count]
    return projection

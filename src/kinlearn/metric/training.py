"""Learning the map by Adam, on batches of rows that are drawn at random or lie near each other."""

from dataclasses import dataclass

import numpy as np

from kinlearn.data.arrays import Floats, Indices
from kinlearn.metric.mapping import PRIORS, Mapping, Matrix, Parameters
from kinlearn.metric.objective import KERNEL_START, evaluate
from kinlearn.stopping import Deadline
from kinlearn.teams import side_by_side
from kinlearn.tuning.copies import copy_groups

# A batch of too few rows makes the kernel too sharp for a large table, so it grows with the root of
# the rows, between these sizes.
_BATCHES, _BATCH_PER_ROOT = (320, 640), 4.3

_RATES = dict.fromkeys(PRIORS, 0.08) | {"mixing": 0.02, "kernel": 0.12}
_KERNEL_PRIOR = 4.0

# The prior counts this many times over, times the share of the target that is unexplained. So it
# holds a noisy target back, and leaves an exact one free.
_PRIOR_WEIGHT = 40

# The rows are mapped again, to find near ones, after this many steps.
_REMAP_EVERY, _ROWS_AT_ONCE = 10, 1024


@dataclass(frozen=True)
class Pool:
    """Rows to learn from, as features, with targets whose variances add up to 1."""

    features: Matrix
    targets: Matrix
    weights: Matrix

    @classmethod
    def without_copies(
        cls, rows: Floats, targets: Floats, weights: Floats
    ) -> tuple[Floats, "Pool"]:
        """Merge the copies of each row, which would predict each other. Return the rows too."""
        groups = copy_groups(rows, targets @ np.random.default_rng(0).random(targets.shape[1]))
        firsts = np.sort(np.unique(groups, return_index=True)[1])
        rows, targets = rows[firsts], targets[firsts] - targets[firsts].mean(axis=0)
        targets /= np.sqrt(targets.var(axis=0).sum()) or 1
        weights = np.bincount(groups, weights).astype(np.float64)[groups[firsts]]
        weights = (weights / weights.mean()).clip(1e-4)
        return rows, cls(rows, targets.astype(np.float32), weights.astype(np.float32))

    def __len__(self) -> int:
        return len(self.targets)

    def __getitem__(self, rows: Indices | slice) -> "Pool":
        return Pool(self.features[rows], self.targets[rows], self.weights[rows])


def _batch_size(n_rows: int) -> int:
    """A small table gives a third of its rows, but at least 60 of them."""
    full = int(np.clip(_BATCH_PER_ROOT * np.sqrt(n_rows), *_BATCHES))
    return min(full, max(n_rows // 3, min(n_rows, 60)))


class Learner:
    """Takes `n_steps` steps in all. Without a `mapping`, it learns only the kernel."""

    def __init__(
        self, mapping: Mapping | None, n_steps: int, random: np.random.Generator, threads: int
    ) -> None:
        self._threads = threads
        self._mapping, self._n_steps, self._random = mapping, n_steps, random
        self.parameters = (mapping.start() if mapping else {}) | {"kernel": KERNEL_START.copy()}
        self._means = {name: np.zeros_like(value) for name, value in self.parameters.items()}
        self._squares = {name: np.zeros_like(value) for name, value in self.parameters.items()}
        self.steps, self._error = 0, 1.0

    def mapped(self, features: Matrix) -> Matrix:
        return self._mapping.apply(self.parameters, features) if self._mapping else features

    def run(self, pool: Pool, until: int, deadline: Deadline) -> None:
        """Step on, with two batches each time.

        A random batch shows the broad trends. One of near rows is as dense as the whole table, and
        so shows what matters between neighbours.
        """
        size, near = _batch_size(len(pool)), list[Indices]()
        while self.steps < until and not deadline.passed():
            batches = [self._random.choice(len(pool), size, replace=False) for _ in range(2)]
            if 5 * self.steps >= self._n_steps and len(pool) > 2 * size:
                near = near or self._near_batches(pool, size)
                batches[1] = near.pop()
            parts = [pool[rows] for rows in batches]
            try:
                workers = self._threads if size >= _BATCHES[0] else 1
                (first, one), (second, other) = side_by_side(self._gradient, parts, workers)
            except np.linalg.LinAlgError:
                self.parameters["kernel"][2] += 1
            else:
                self._error += (min((one + other) / 2, 1) - self._error) / (5 if self.steps else 1)
                share = size / len(pool)
                self._step({n: first[n] + second[n] + 2 * self._prior(n, share) for n in first})
            self.steps += 1

    def _near_batches(self, pool: Pool, size: int) -> list[Indices]:
        """Return the rows nearest to each of a few random ones, under the map as it is now."""
        centres = self.mapped(pool.features[self._random.integers(len(pool), size=_REMAP_EVERY)])
        distances = np.empty((len(centres), len(pool)), centres.dtype)
        for start in range(0, len(pool), _ROWS_AT_ONCE):
            run = slice(start, start + _ROWS_AT_ONCE)
            places = self.mapped(pool.features[run])
            distances[:, run] = np.einsum("ij,ij->i", places, places) / 2 - centres @ places.T
        return list(distances.argpartition(size)[:, :size])

    def _gradient(self, batch: Pool) -> tuple[Parameters, float]:
        """Return the gradient of a batch's loss, and its mean error."""
        parameters, rows = self.parameters, self.mapped(batch.features)
        found = evaluate(rows, batch.targets, batch.weights, parameters["kernel"])
        slopes = {"kernel": found.by_kernel}
        if self._mapping:
            slopes |= self._mapping.gradient(parameters, batch.features, found.by_rows)
        return slopes, found.error

    def _prior(self, name: str, share: float) -> Floats:
        """Return the prior's gradient, for a batch that is this share of the rows."""
        weight = _PRIOR_WEIGHT * share * self._error
        pull = min(weight, 1) / _KERNEL_PRIOR**2 if name == "kernel" else weight / PRIORS[name] ** 2
        return pull * self.parameters[name]

    def _step(self, gradient: Parameters) -> None:
        decay, count = (1 + np.cos(np.pi * self.steps / self._n_steps)) / 2, self.steps + 1
        for name, slope in gradient.items():
            self._means[name] += 0.2 * (slope - self._means[name])
            self._squares[name] += 0.03 * (slope**2 - self._squares[name])
            size: Floats = np.sqrt(self._squares[name] / (1 - 0.97**count)) + 1e-8
            rate = _RATES[name] * (1 if self._mapping else 3) * decay
            self.parameters[name] -= rate * self._means[name] / (1 - 0.8**count) / size

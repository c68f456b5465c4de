"""The course of an automatic fit, for classes and for targets alike."""

import math
import time
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.metrics import check_scoring
from sklearn.utils import Tags, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.validation import check_is_fitted

from kinlearn.auto import families
from kinlearn.auto.climb import Climb
from kinlearn.auto.families import FAMILIES, Candidate, Setting
from kinlearn.auto.leaderboard import Standing, standing_of
from kinlearn.auto.problem import Problem
from kinlearn.auto.recommendation import recommend
from kinlearn.auto.scaled import read_queries, read_training
from kinlearn.auto.search import Search, Stages
from kinlearn.auto.trials import OUT_OF_TIME
from kinlearn.data.arrays import Data, Floats, Indices, Input, Labels
from kinlearn.data.checks import (
    check_choice,
    check_integer,
    check_number,
    check_one_kind,
)
from kinlearn.data.inputs import check_rows
from kinlearn.data.scaling import Scaling, apply_scaling, learn_scaling
from kinlearn.data.targets import ClassWeight
from kinlearn.kernels.names import as_kernel
from kinlearn.resources import thread_count
from kinlearn.stopping import Deadline, Stop
from kinlearn.tuning.fitting import Interruptible
from kinlearn.tuning.folds import make_folds, sampling_order
from kinlearn.tuning.scoring import accuracy, check_one_scorer


@dataclass(frozen=True)
class Targets:
    """`y` once checked, the strata that folds keep in proportion, and weights for the score."""

    y: Labels
    strata: Indices
    weights: Floats | None = None
    class_weight: ClassWeight = None


class AutoModel(Interruptible, BaseEstimator):
    """A subclass supplies `_read_targets`, and `_wrapper`, which every candidate is put in."""

    def fit(
        self,
        X: Input,
        y: Input,
        groups: Input = None,
        progress: Callable[[str], object] | None = None,
    ) -> Self:
        """Tune every family, and fit the best on all the rows.

        Parameters
        ----------
        X : dense rows, sparse rows or strings
        y : array-like
        groups : array-like, optional
            Rows of one group stay on one side of every fold.
        progress : callable, optional
            Called with a line of text each time a candidate has been scored.
        """
        return self._warned(self.fit_by(Deadline.after(self.time_limit), X, y, groups, progress))

    def fit_by(
        self,
        deadline: Deadline,
        X: Input,
        y: Input,
        groups: Input = None,
        progress: Callable[[str], object] | None = None,
    ) -> Stop:
        """Fit, with `deadline` in place of `time_limit`. Return why the winner's refit ended."""
        self._check_parameters()
        limit = deadline.seconds_left()
        end, rng = deadline.at, check_random_state(self.random_state)
        rows = read_training(self, X)
        if self.kernel is not None and (takes := as_kernel(self.kernel).takes) != "anything":
            check_rows(rows[:1], "strings" if takes == "strings" else "vectors")
        targets = self._read_targets(y, rows.shape[0])
        problem, stages = self._problem(rows, targets, groups, limit, rng)
        order = sampling_order(targets.strata, rng)
        self.recommendation_ = recommend(rows.shape[0], rows.shape[1] if rows.ndim == 2 else 1)
        candidates, absent = self._entrants(self._setting(problem, targets, order, rng))
        seeded = {c.family for c in (candidates[:1] if self.families is None else candidates)}
        search = Search(problem, self._wrapper(self._scaling()), seeded, end, self.refit, progress)
        climbs = search.run(candidates, stages)
        winner = _winner(climbs, search, absent)
        ranked = [winner, *(climb for climb in climbs if climb is not winner)]
        board = [standing_of(climb, search, winner) for climb in ranked]
        model = self._finish(clone(board[0].estimator), search, winner)
        kept, stop = np.arange(0), Stop.CONVERGED
        if self.refit:
            kept = np.sort(order[: _affordable_rows(winner, search)])
            if len(kept) < len(order):
                note = f"{board[0].note}; there was time to fit only {len(kept):,} rows"
                board[0], rows = replace(board[0], note=note), rows[kept]
            stop = model.fit_by(deadline, rows, targets.y[kept])
        self.leaderboard_, self.best_estimator_ = board + absent, model
        self.best_family_, self.best_params_ = board[0].family, board[0].params
        self.best_score_, self.fitted_rows_ = board[0].score, kept
        return stop

    def predict(self, X: Input) -> Labels:
        """Return the predictions of the best model."""
        rows = self._queries(X)
        predictions: Labels = self.best_estimator_.predict(rows)
        return predictions

    @abstractmethod
    def _read_targets(self, y: Input, n_rows: int) -> Targets: ...

    @abstractmethod
    def _wrapper(self, scaling: Scaling) -> BaseEstimator: ...

    def _finish(self, model: BaseEstimator, search: Search, winner: Climb) -> BaseEstimator:
        """Return the winning model, with anything else that it needs from held-out rows."""
        return model

    def _queries(self, X: Input) -> Data:
        check_is_fitted(self, "best_estimator_")
        return read_queries(self, X)

    def _check_parameters(self) -> None:
        """A bad value must not pass for a family that does not suit."""
        check_choice("scale", self.scale, (True, False))
        check_choice("refit", self.refit, (True, False))
        thread_count(self.n_jobs)
        if self.C is not None:
            check_number("C", self.C, above=0)
        if self.gamma is not None:
            check_number("gamma", self.gamma, above=0)
        if self.n_neighbors is not None:
            check_integer("n_neighbors", self.n_neighbors, at_least=1)
        if self.kernel is not None and as_kernel(self.kernel).takes == "matrix":
            raise ValueError("The kernel cannot be precomputed: the search needs the rows.")

    def _scaling(self) -> Scaling:
        histograms = self.kernel is not None and as_kernel(self.kernel).takes == "histograms"
        return None if not self.scale else "non_negative" if histograms else "standard"

    def _problem(
        self, rows: Data, targets: Targets, groups: Input, limit: float, rng: np.random.RandomState
    ) -> tuple[Problem, Stages]:
        if groups is not None:
            groups = _checked_groups(groups, targets.y)
        folds = make_folds(self.cv, rows, targets.y, targets.strata, groups, rng)
        stages = Stages.plan(rows, max((len(fold.train) for fold in folds), default=1), limit)
        check_one_scorer(self.scoring)
        scorer = check_scoring(self, self.scoring or (accuracy if is_classifier(self) else "r2"))
        # Another kernel, or the user's own estimator or scorer, may look at single columns.
        named = self.families is None or all(isinstance(family, str) for family in self.families)
        rotatable = named and self.kernel is None and not callable(self.scoring)
        problem = Problem(rows, targets.y, folds, stages.scored, scorer, targets.weights, rotatable)
        return problem, stages

    def _setting(
        self, problem: Problem, targets: Targets, order: Indices, rng: np.random.RandomState
    ) -> Setting:
        sample, scaling = problem.X[order[:300]], self._scaling()
        if scaling is not None and sample.ndim == 2:
            sample = apply_scaling(sample, *learn_scaling(sample, scaling), scaling)
        return Setting(
            classifying=is_classifier(self),
            sample=sample,
            n_rows=len(problem.y),
            fewest_rows=min((len(fold.train) for fold in problem.folds), default=1),
            kernel=self.kernel,
            C=self.C,
            gamma=self.gamma,
            n_neighbors=self.n_neighbors,
            multi_class=getattr(self, "multi_class", "ovo"),
            class_weight=targets.class_weight,
            n_jobs=self.n_jobs,
            seed=rng.randint(2**31 - 1),
        )

    def _entrants(self, setting: Setting) -> tuple[list[Candidate], list[Standing]]:
        """Return the candidates, the recommended ones first, and the families left out."""
        favourite = self.recommendation_.model.replace("gaussian", "svm")
        named: Any = sorted(FAMILIES, key=lambda family: family != favourite)
        if self.families is not None:
            named = [self.families] if isinstance(self.families, str) else self.families
        candidates, absent = [], []
        for family in named:
            if isinstance(family, tuple | list):
                candidates.append(Candidate(*family))
                continue
            check_choice("A family", family, FAMILIES)
            if reason := families.objection(family, setting, asked_for=self.families is not None):
                absent.append(Standing(family, note=f"left out: {reason}"))
            else:
                candidates += families.candidates(family, setting)
        return candidates, absent

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _checked_groups(groups: Input, y: Labels) -> Labels:
    names: Labels = column_or_1d(groups)
    check_consistent_length(y, names)
    check_one_kind("groups", names)
    return names


def _winner(climbs: list[Climb], search: Search, absent: list[Standing]) -> Climb:
    """Return the best climb that there is time to refit; failing that, the best or the first."""
    scored = [climb for climb in climbs if not climb.result.failure]
    time_left = max(0.0, search.end - time.monotonic())
    affordable = [climb for climb in scored if search.refit_seconds(climb) <= time_left]
    untried = [climb for climb in climbs if climb.result.failure == OUT_OF_TIME.failure]
    for choices in (affordable, scored, untried):
        if choices:
            return choices[0]
    reasons = [f"{climb.candidate.family}: {climb.result.failure}" for climb in climbs]
    reasons += [f"{standing.family}: {standing.note}" for standing in absent]
    raise ValueError(f"No family could be fitted. {'; '.join(reasons)}")


def _affordable_rows(winner: Climb, search: Search) -> int:
    """Return how many rows there is time to fit: all, unless no family could manage that."""
    n_rows, time_left = len(search.problem.y), max(0.0, search.end - time.monotonic())
    if math.isinf(time_left) or not search.problem.folds:
        return n_rows
    if winner.result.failure:
        return min(n_rows, 2 * winner.n_rows)
    seconds = search.refit_seconds(winner)
    if seconds <= time_left or n_rows <= 2 * winner.n_rows:
        return n_rows
    share = (time_left / seconds) ** (1 / winner.candidate.growth)
    return max(winner.n_rows, int(share * n_rows))

"""The course of an automatic fit, for classes and for targets alike."""

import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from kinlearn.auto import families
from kinlearn.auto.families import FAMILIES, Entrant, Setting
from kinlearn.auto.leaderboard import Standing, failure_of, standing_of
from kinlearn.auto.recommendation import recommend
from kinlearn.auto.rotation import rotated
from kinlearn.auto.scaled import read_queries, read_training
from kinlearn.auto.search import Contender, Contest, Stages
from kinlearn.data.arrays import Data, Floats, Indices, Input, Labels
from kinlearn.data.checks import (
    check_choice,
    check_integer,
    check_number,
)
from kinlearn.data.forms import can_take
from kinlearn.data.inputs import check_rows
from kinlearn.data.scaling import Scaling, apply_scaling, learn_scaling
from kinlearn.data.targets import ClassWeight
from kinlearn.kernels.names import as_kernel
from kinlearn.resources import thread_count
from kinlearn.stopping import Deadline, Stop
from kinlearn.tuning.cross_validation import CrossValidation, Result
from kinlearn.tuning.fitting import Interruptible
from kinlearn.tuning.folds import Fold, make_folds, sampling_order
from kinlearn.tuning.scoring import Scorer
from kinlearn.tuning.sweeps import Sample


@dataclass(frozen=True)
class CheckedTarget:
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
        rng = check_random_state(self.random_state)
        rows = read_training(self, X)
        if self.kernel is not None and (takes := as_kernel(self.kernel).takes) != "anything":
            check_rows(rows[:1], "strings" if takes == "strings" else "vectors")
        targets = self._read_targets(y, rows.shape[0])
        folds = make_folds(self.cv, rows, targets.y, targets.strata, groups, rng)
        available = max((len(fold.train) for fold in folds), default=1)
        stages = Stages.plan(rows, available, deadline.seconds_left())
        folds = [Fold(fold.train, fold.test[: stages.scored]) for fold in folds]
        scorer, steps = Scorer(self.scoring), self._preprocessing()
        data = CrossValidation(rows, targets.y, folds, scorer, None, targets.weights, steps)
        order = sampling_order(targets.strata, rng)
        self.recommendation_ = recommend(rows.shape[0], rows.shape[1] if rows.ndim == 2 else 1)
        entrants, absent = self._entrants(self._setting(data, targets, order, rng))
        seeded = {one.family for one in (entrants[:1] if self.families is None else entrants)}
        contest = Contest(data, stages, seeded, deadline, self.refit, progress)
        ranked = contest.run(entrants)
        winner = _winner(ranked, contest, absent)
        ranked.sort(key=lambda contender: contender is not winner)
        board = [standing_of(one, contest, winner, self._wrapper()) for one in ranked]
        model = self._finish(clone(board[0].estimator), data, winner.result)
        kept, stop = np.arange(0), Stop.CONVERGED
        if self.refit:
            kept = np.sort(order[: _affordable_rows(winner, contest)])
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
    def _read_targets(self, y: Input, n_rows: int) -> CheckedTarget: ...

    @abstractmethod
    def _wrapper(self) -> BaseEstimator: ...

    def _finish(self, model: BaseEstimator, data: CrossValidation, result: Result) -> BaseEstimator:
        """Return the winning model, with anything else that it needs from held-out rows."""
        return model

    def _queries(self, X: Input) -> Data:
        check_is_fitted(self, "best_estimator_")
        return read_queries(self, X)

    def _check_parameters(self) -> None:
        """Check these now, or their errors would be reported as families that do not suit."""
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

    def _preprocessing(self) -> list[Callable[[Sample], Sample]]:
        # Another kernel, or the user's own estimator or scorer, may look at single columns.
        named = self.families is None or all(isinstance(family, str) for family in self.families)
        rotatable = named and self.kernel is None and not callable(self.scoring)
        return [self._wrapper().preprocess, *([rotated] if rotatable else [])]

    def _setting(
        self,
        data: CrossValidation,
        targets: CheckedTarget,
        order: Indices,
        rng: np.random.RandomState,
    ) -> Setting:
        sample, scaling = data.X[order[:300]], self._scaling()
        if scaling is not None and sample.ndim == 2:
            sample = apply_scaling(sample, *learn_scaling(sample, scaling), scaling)
        return Setting(
            classifying=is_classifier(self),
            sample=sample,
            n_rows=len(data.y),
            fewest_rows=min((len(fold.train) for fold in data.folds), default=1),
            kernel=self.kernel,
            C=self.C,
            gamma=self.gamma,
            n_neighbors=self.n_neighbors,
            multi_class=getattr(self, "multi_class", "ovo"),
            class_weight=targets.class_weight,
            n_jobs=self.n_jobs,
            seed=rng.randint(2**31 - 1),
        )

    def _entrants(self, setting: Setting) -> tuple[list[Entrant], list[Standing]]:
        """Return the entrants, the recommended ones first, and the families left out."""
        favourite = self.recommendation_.model.replace("gaussian", "svm")
        named: Any = sorted(FAMILIES, key=lambda family: family != favourite)
        if self.families is not None:
            named = [self.families] if isinstance(self.families, str) else self.families
        entrants: list[Entrant] = []
        absent = []
        for family in named:
            if isinstance(family, tuple | list):
                name, found = family[0], iter([Entrant(*family)])
                reason = None if can_take(family[1], setting.sample) else "it needs dense rows"
            else:
                check_choice("A family", family, FAMILIES)
                name, found = family, families.entrants(family, setting)
                reason = families.objection(family, setting, asked_for=self.families is not None)
            if reason:
                absent.append(Standing(name, note=f"left out: {reason}"))
            else:
                entrants += found
        return entrants, absent

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _winner(ranked: list[Contender], contest: Contest, absent: list[Standing]) -> Contender:
    """Return the best that there is time to refit; failing that, the best or the first."""
    scored = [contender for contender in ranked if contender.scored]
    time_left = contest.deadline.seconds_left()
    affordable = [one for one in scored if contest.refit_seconds(one) <= time_left]
    if choices := affordable or scored or [one for one in ranked if one.result.late]:
        return choices[0]
    reasons = [f"{contender.family}: {failure_of(contender.result)}" for contender in ranked]
    reasons += [f"{standing.family}: {standing.note}" for standing in absent]
    raise ValueError(f"No family could be fitted. {'; '.join(reasons)}")


def _affordable_rows(winner: Contender, contest: Contest) -> int:
    """Return how many rows there is time to fit: all, unless no family could manage that."""
    n_rows, time_left = len(contest.data.y), contest.deadline.seconds_left()
    if math.isinf(time_left) or not contest.data.folds:
        return n_rows
    if not winner.scored:
        return min(n_rows, 2 * winner.n_rows)
    seconds = contest.refit_seconds(winner)
    if seconds <= time_left or n_rows <= 2 * winner.n_rows:
        return n_rows
    share = (time_left / seconds) ** (1 / winner.entrant.growth)
    return max(winner.n_rows, int(share * n_rows))

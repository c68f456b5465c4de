"""Successive halving: tune every family on a few rows, and give the best of them more."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from sklearn.base import clone

from kinlearn.auto.dataset import Dataset
from kinlearn.auto.families import FAMILIES
from kinlearn.auto.judging import Contender, judged
from kinlearn.auto.model import ScaledModel
from kinlearn.auto.rotation import rotated
from kinlearn.auto.rungs import FACTOR, QUICK_ROWS, metric_rows
from kinlearn.auto.view import View, encoding_for
from kinlearn.data.arrays import Data, Floats, Indices, Labels
from kinlearn.stopping import Deadline
from kinlearn.tables.columns.learning import Encoding
from kinlearn.tuning.axes import Point, params_at
from kinlearn.tuning.cross_validation import Candidate, CrossValidation, fit_candidates
from kinlearn.tuning.folds import Fold
from kinlearn.tuning.jobs import Jobs

# A step that lowers the loss by a smaller share is not worth taking.
_WORTH_A_STEP = 1e-3

# Of a time limit, the first share is kept for the winner's metric, calibration and importances. Its
# refit is kept what that is expected to take, up to the second.
_FINISHING, _MOST_FOR_REFIT = 0.25, 0.4

# Half of a metric's steps show what it is worth, unless its penalty is below this. The target is
# then all but free of noise, and errors go on falling.
_NOISELESS = 0.007


@dataclass
class Race:
    """Contenders, whose views are those of the models in `forms`, on one rung after another.

    `data` holds the folds of the last rung, and its rows have `width` features. `latest` has the
    best of each family at the last rung that it reached. `cut_short` says that the deadline ended
    the race. `sees_target` says that the encoding of the table does.
    """

    dataset: Dataset
    data: CrossValidation
    width: int
    rungs: list[list[Fold]]
    forms: dict[str, ScaledModel]
    deadline: Deadline
    refit: bool
    may_rotate: bool
    progress: Callable[[str], object] | None
    latest: dict[str, Contender] = field(default_factory=dict)
    cut_short: bool = False
    sees_target: bool = False

    def __post_init__(self) -> None:
        self._jobs = Jobs(self.data, self.data.workers)
        self._views: dict[tuple[str, int], View] = {}
        self._encodings: dict[object, Encoding] = {}
        self._seconds, self._until = self.deadline.seconds_left(), self.deadline.share(0.5)

    def run(self, entrants: list[Contender]) -> Contender | None:
        """Return the winner, unless nothing could be scored."""
        if not self.rungs:
            return None
        field = self._scored(entrants)
        firsts = {one.family: one for one in reversed(field)}
        field = self._climbed(field, list(firsts.values()), downward=True)
        for rung in range(1, len(self.rungs) if field else 0):
            chosen = self.choice(field)
            survivors = [replace(one, rung=rung) for one in self._survivors(field, rung)]
            promoted = self._scored([one for one in survivors if self._has_time(one)])
            # The others would overtake it only by having had more rows.
            if not any(one.entry == chosen.entry for one in promoted):
                break
            field = self._climbed(promoted, promoted[: self._is_quick(rung)], downward=False)
        return self.choice(field) if field else None

    def choice(self, field: Sequence[Contender]) -> Contender:
        """Return the simplest within noise of the first, and if possible one with time to refit."""
        close = [one for one in field if not field[0].beats(one)]
        return min(close, key=lambda one: (not self.can_refit(one), *self._plainness(one)))

    def _plainness(self, contender: Contender) -> tuple[int, bool, float]:
        """A curved model needs no log scale, unless a long tail or growth calls for one."""
        is_called_for = self.dataset.times is not None or contender.family.explains_by == "terms"
        is_needless = contender.model.log and not is_called_for and self.dataset.long_tail is None
        return _complexity(contender), is_needless, contender.loss

    def can_refit(self, contender: Contender) -> bool:
        return self.affordable_rows(contender) == len(self.dataset)

    def affordable_rows(self, contender: Contender) -> int:
        """Return how many rows there is time to fit it on: at least those that it was scored on."""
        n_rows = len(self.dataset)
        if math.isinf(self._seconds) or not (self.rungs and self.refit):
            return n_rows
        # A fit of twice the rows costs no more than the folds of the race did.
        least = 2 * (contender.n_rows or len(self.rungs[0][0].train))
        if contender.loss == math.inf:
            return min(n_rows, least)
        seconds = max(0.0, self.deadline.seconds_left() - _FINISHING / 2 * self._seconds)
        share = (seconds / self._fit_seconds(contender, n_rows)) ** (1 / contender.family.growth)
        return int(min(n_rows, max(least, share * n_rows)))

    def learn_views(self, forms: Iterable[str], n_folds: int) -> None:
        """Learn each form's view for the first few folds, from rows that those do not hold out."""
        wanted = {}
        for form in forms:
            for number in range(n_folds):
                key, rows = self._source(form, number)
                if key not in self._views:
                    wanted[key] = rows
        deadline, weights = self._until.share(0.3), self.data.weights

        def examples(key: tuple[str, int]) -> tuple[Data, Labels, Floats | None]:
            rows = wanted[key]
            return self.data.X[rows], self.data.y[rows], None if weights is None else weights[rows]

        def encode(key: tuple[str, int]) -> Encoding:
            return encoding_for(self.forms[key[0]], deadline, *examples(key))

        # Such an encoding is dear, so the forms of a fold share one for each scale of the target.
        scales = {form: (model.log, model.cap) for form, model in self.forms.items()}
        shared = {(form, number): (scales[form], number) for form, number in wanted}
        if self.sees_target:
            new = {name: key for key, name in shared.items() if name not in self._encodings}
            self._encodings |= zip(new, self._jobs.here(encode, list(new.values())), strict=True)

        def learn(key: tuple[str, int]) -> View:
            model, given = self.forms[key[0]], (*examples(key), self._encodings.get(shared[key]))
            if model.metric is not None:
                quick = clone(model.metric).set_params(max_iter=model.metric.max_iter // 2 or 1)
                view = View.learn(model.having(metric=quick), deadline, *given)
                if view.metric is None or view.metric.alpha_ > _NOISELESS:
                    return view
            return View.learn(model, deadline, *given)

        self._views |= zip(wanted, self._jobs.here(learn, list(wanted)), strict=True)

    def view(self, form: str, number: int) -> View:
        return self._views[self._source(form, number)[0]]

    def _source(self, form: str, number: int) -> tuple[tuple[str, int], Indices]:
        folds = list(self.data.folds) or [Fold(np.arange(len(self.dataset)), np.arange(0))]
        if self.forms[form].metric is None or self.sees_target:
            return (form, number), folds[number].train
        number, rows = metric_rows(folds, number)
        return (form, number), rows

    def _survivors(self, field: list[Contender], rung: int) -> list[Contender]:
        """Keep the best third that are within noise, and whichever would win now.

        The simplest straight model and the simplest curved one win within noise, and a few rows
        cannot show what more would give them. So those two always go on.
        """
        best = field[: max(1, len(field) // FACTOR)] if self._is_quick(rung) else []
        simplest_last = sorted(field, key=lambda one: (_complexity(one), one.loss), reverse=True)
        simplest = {one.family.explains_by == "terms": one for one in simplest_last}
        close = [one for one in best if not field[0].beats(one)]
        return list(dict.fromkeys([self.choice(field), *simplest.values(), *close]))

    def _climbed(
        self, field: list[Contender], climbers: list[Contender], *, downward: bool
    ) -> list[Contender]:
        """Move each climber to its best neighbouring point, until none is better.

        On the later rungs a step is dear, so it must go upward, and gain more than noise.
        """
        best = {one.entry: one for one in field}
        tried = {(one.entry, one.point) for one in field}
        while climbers:
            trials = [
                replace(one, point=point)
                for one in climbers
                for point in _neighbours(one, downward=downward)
                if (one.entry, point) not in tried and self._has_time(one)
            ]
            tried |= {(one.entry, one.point) for one in trials}
            moved = {}
            for trial in self._scored(trials):
                last = best[trial.entry]
                gains = last.loss - trial.loss > _WORTH_A_STEP * abs(last.loss)
                if gains and (downward or trial.beats(last)):
                    best[trial.entry] = moved[trial.entry] = trial
            climbers = list(moved.values())
        field = sorted(best.values(), key=lambda one: one.loss)
        self.latest |= {one.family.name: one for one in reversed(field)}
        if field and math.isfinite(self._seconds):
            refit = self._fit_seconds(self.choice(field), len(self.dataset)) * self.refit
            kept = _FINISHING * self._seconds + min(refit, _MOST_FOR_REFIT * self._seconds)
            self._until = Deadline(self.deadline.at - kept)
        return field

    def _scored(self, contenders: list[Contender]) -> list[Contender]:
        """Score contenders of one rung. Return those that got a score, the best first."""
        if not contenders:
            return []
        rung = contenders[0].rung
        folds, asked, scored = self.rungs[rung], {}, []
        n_rows = max(len(fold.train) for fold in folds)
        self.learn_views({one.form: None for one in contenders}, len(folds))
        for one in contenders:
            views = [self.view(one.form, number) for number in range(len(folds))]
            steps = [[view.prepared, *[rotated] * self.may_rotate] for view in views]
            params = params_at(one.axes, one.point)
            candidate = Candidate(one.model.estimator, params, f"{one.form} {rung}", folds, steps)
            asked[candidate] = one, views
        for candidate, result in fit_candidates(self._jobs, list(asked), self._until):
            one, views = asked[candidate]
            one = replace(one, n_rows=n_rows, result=result, loss=math.inf)
            one = judged(one, views, self.dataset, self.data)
            self.latest.setdefault(one.family.name, one)
            self.cut_short |= not (result.answers or result.error)
            if one.loss < math.inf:
                scored.append(one)
                if self.progress is not None:
                    self.progress(f"{one.family.name}: {one.result.score:.4f} from {n_rows:,} rows")
        return sorted(scored, key=lambda one: one.loss)

    def _is_quick(self, rung: int) -> bool:
        return len(self.rungs[rung][0].train) <= QUICK_ROWS

    def _has_time(self, contender: Contender) -> bool:
        folds = self.rungs[contender.rung]
        seconds = self._fit_seconds(contender, len(folds[0].train)) + contender.result.score_seconds
        has_time = len(folds) * seconds < self._until.seconds_left()
        self.cut_short |= not has_time
        return has_time

    def _fit_seconds(self, contender: Contender, n_rows: int) -> float:
        """The one model of cost: the last time measured, times a power of the growth in rows."""
        ratio = n_rows / contender.n_rows
        return float(contender.result.fit_seconds * ratio**contender.family.growth) + 1e-9


def _complexity(contender: Contender) -> int:
    """A user's own estimator comes last."""
    return FAMILIES.index(contender.family.name) if contender.family.classes else len(FAMILIES)


def _neighbours(contender: Contender, *, downward: bool) -> list[Point]:
    axes = contender.axes
    steps = list(np.eye(len(axes), dtype=int))
    if downward:
        if [axis.parameter for axis in axes[:2]] == ["C", "gamma"]:
            # Good scores lie along a ridge, on which a larger C makes up for a smaller gamma.
            steps.append(steps[0] - steps[1])
        steps += [-step for step in steps]
    sizes = [len(axis.values) for axis in axes]
    points = [contender.point + step for step in steps]
    return [tuple(point.tolist()) for point in points if ((point >= 0) & (point < sizes)).all()]

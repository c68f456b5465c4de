"""Fitting the winner, with all that comes from its held-out answers."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.base import clone

from kinlearn.auto.dataset import Dataset
from kinlearn.auto.family import family_of
from kinlearn.auto.importances import importances
from kinlearn.auto.judging import Contender, calibrated
from kinlearn.auto.model import ScaledModel
from kinlearn.auto.race import Race
from kinlearn.auto.view import View
from kinlearn.compact.parts import smaller_intervals, smaller_metric, without_rare_values
from kinlearn.compact.vocabulary import commonest_terms, on_features, strongest_terms
from kinlearn.conformal.horizon import Horizon
from kinlearn.conformal.intervals import Intervals
from kinlearn.data.arrays import Data, Floats, Indices
from kinlearn.data.walks import walk_rate
from kinlearn.profile.quantiles import Profile
from kinlearn.stopping import Deadline, Stop
from kinlearn.tables.columns.features import Columns, Features, TermColumn
from kinlearn.tuning.answers import Answers, class_scores
from kinlearn.tuning.calibration import aligned
from kinlearn.tuning.folds import Fold, sampling_order

# The total of the estimates is checked on about this many rows, and intervals read this many.
_MOST_SUMMED, _MOST_ERRORS = 20_000, 5_000


def build(
    unfitted: ScaledModel, winner: Contender, race: Race
) -> tuple[ScaledModel, Indices, Stop]:
    """Return the complete model, the rows that there was time to fit, and why its fit ended."""
    dataset, deadline, model = race.dataset, race.deadline, clone(unfitted)
    folds = race.rungs[winner.rung] if winner.result.answers else []
    held_out = list(zip(folds, winner.result.answers, strict=True))
    order = sampling_order(dataset.strata, np.random.RandomState(0))
    part = dataset.take(rows := np.sort(order[: race.affordable_rows(winner)]))
    stop = model.fit_by(deadline, part.X, part.y, part.weights)
    if stop is Stop.DEADLINE and held_out:
        # A fit that is cut short can be far worse than the small ones that were scored.
        part = dataset.take(rows := np.sort(order[: winner.n_rows]))
        stop = model.fit_in(race.view(winner.form, 0), Deadline(), part.X, part.y, part.weights)
    if held_out:
        model = adjusted(model, held_out, dataset, deadline)
    fold = held_out[0][0] if held_out else Fold(rows, rows)
    shares = importances(model, dataset, fold, deadline)
    profile = Profile.learn(part.X, model.view_.schema)
    view = model.view_.finished()
    return model.having(view_=view, importances_=shares, profile_=profile), rows, stop


def adjusted(
    model: ScaledModel,
    held_out: Sequence[tuple[Fold, Answers]],
    dataset: Dataset,
    deadline: Deadline,
    excess: float | None = None,
) -> ScaledModel:
    """Return a fitted model with its calibration, or with its correction and its intervals.

    `excess` is the mean of what targets lose to the cap, if it is known of more rows than these.
    """
    if dataset.classifying:
        return calibrated(model, _in_units_of(model, held_out, dataset), dataset)
    answers = Answers.joined([own for _, own in held_out])
    n_summed = 0 if deadline.passed() else _MOST_SUMMED
    summed = np.random.default_rng(0).permutation(len(dataset))[:n_summed]
    asked = np.union1d(summed, answers.rows)
    features = model.view_.encoded(dataset.X[asked])
    if n_summed:
        mapped, own = model.view_.mapped(features), np.zeros(len(dataset))
        own[asked] = model.view_.restored(model.estimator_.predict(mapped), mapped)
        model = _adding_up(model, answers, own, summed, dataset, excess)
    features = features[asked.searchsorted(answers.rows)]
    return model.having(intervals_=_intervals(model, held_out, answers, features, dataset))


def compacted(model: ScaledModel, dataset: Dataset, deadline: Deadline) -> ScaledModel:
    """Return a complete model in less room, and with no rare category or word."""
    schema, estimator = without_rare_values(model.view_.schema, model.estimator_, dataset.X)
    view = replace(model.view_, schema=schema, metric=smaller_metric(model.view_.metric))
    intervals = smaller_intervals(model.intervals_)
    model = model.having(view_=view, estimator_=estimator, intervals_=intervals)
    return model if schema is None else _with_fewer_terms(model, dataset, deadline)


def _with_fewer_terms(model: ScaledModel, dataset: Dataset, deadline: Deadline) -> ScaledModel:
    def seeing(features: Features) -> View:
        return replace(model.view_, schema=replace(model.schema, features=features))

    if isinstance(features := model.schema.features, Columns):
        return model.having(view_=seeing(commonest_terms(features)))
    if not isinstance(features, TermColumn) or (kept := strongest_terms(model.estimator_)) is None:
        return model
    view, again = seeing(replace(features, terms=features.terms.only(kept))), model.having()
    # In a second fit, the terms that are left take over most of the others' work.
    stop = again.fit_in(view, deadline, dataset.X, dataset.y, dataset.weights)
    estimator = on_features(model.estimator_, kept) if stop is Stop.DEADLINE else again.estimator_
    estimator.coef_ = estimator.coef_.astype(np.float16)
    return model.having(view_=view, estimator_=estimator)


def _in_units_of(
    model: ScaledModel, held_out: Sequence[tuple[Fold, Answers]], dataset: Dataset
) -> Answers:
    """Return the folds' scores as this model, which has seen more rows, would give them."""
    if family_of(model.estimator_).counts_votes(model.estimator_):
        return Answers.joined([answers for _, answers in held_out])
    parts = []
    for fold, answers in held_out:
        assert answers.scores is not None
        assert answers.anchors is not None
        features = model.view_.encoded(dataset.X[fold.train[: len(answers.anchors)]])
        final = class_scores(model.estimator_, model.view_.mapped(features))
        parts.append(replace(answers, scores=aligned(answers.scores, answers.anchors, final)))
    return Answers.joined(parts)


def _adding_up(
    model: ScaledModel,
    answers: Answers,
    own: Floats,
    summed: Indices,
    dataset: Dataset,
    excess: float | None,
) -> ScaledModel:
    """Correct the estimates so that on new rows their mean is that of the targets.

    A long tail makes the mean of the held-out targets unreliable. So the estimates are summed over
    all the rows, and the held-out ones only show how much that sum owes to having seen them. Later
    rows cannot show that, since they drift.

    `own` has the model's estimates of the held-out rows, and of those that are `summed`.
    """
    view, every = model.view_, np.arange(len(dataset))
    assert view.target is not None

    def shares(rows: Indices) -> Floats:
        return np.asarray(dataset.counts[rows] / dataset.counts[rows].sum())

    estimates, weights = [own[summed]], [shares(summed)]
    if dataset.times is None:
        estimates += [answers.predicted, own[answers.rows]]
        weights += [shares(answers.rows), -shares(answers.rows)]
    capped = dataset.y if view.cap is None else dataset.y.clip(*view.cap)
    excess = shares(every) @ (dataset.y - capped) if excess is None else excess
    mean = float(shares(summed) @ capped[summed] + excess)
    factor, shift = view.target.correction(np.concatenate(estimates), np.concatenate(weights), mean)
    return model.having(smearing=factor, shift=shift)


def _intervals(
    model: ScaledModel,
    held_out: Sequence[tuple[Fold, Answers]],
    answers: Answers,
    features: Data,
    dataset: Dataset,
) -> Intervals:
    """`answers` are those of `held_out` joined, and `features` are those of their rows."""
    view, horizon = model.view_, None
    assert view.target is not None
    estimates = view.target.corrected(answers.predicted, model.smearing, model.shift)
    estimates = view.target.scaled(estimates)
    errors = view.target.scaled(answers.y) - estimates
    if (times := dataset.times) is not None and view.time_feature is not None:
        known = np.nan_to_num(times, nan=np.nanmin(times))
        ahead = np.concatenate([known[own.rows] - known[f.train].max() for f, own in held_out])
        rate = walk_rate(known[answers.rows], errors)
        horizon = Horizon.learn(view.time_feature, known.max(), ahead.clip(min=0), errors, rate)
        errors /= horizon.growth(ahead)
    some = slice(0, None, 1 + len(errors) // _MOST_ERRORS)
    rows = answers.rows[some]
    weighing = dataset.counts[rows], dataset.groups[rows]
    intervals = Intervals.learn(features[some], estimates[some], errors[some], *weighing)
    return replace(intervals, horizon=horizon)

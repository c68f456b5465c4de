"""The course of a streamed fit: tune on the sample, sum over every row, solve, and check.

The sums are solved twice. Without the held-out rows they give the model that is checked, whose
answers are the source of the score, the calibration, the intervals and the importances. With those
rows they give the model that is kept. If those are the latest rows, the kept model needs centres
among them too, so it has a plan and a pass of its own.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.utils import check_random_state, gen_batches

from kinlearn.auto.base import AutoModel, Progress
from kinlearn.auto.building import adjusted, compacted
from kinlearn.auto.dataset import Dataset
from kinlearn.auto.importances import importances
from kinlearn.auto.judging import with_probabilities
from kinlearn.auto.model import ScaledModel
from kinlearn.auto.recommendation import recommend
from kinlearn.auto.view import View
from kinlearn.backends import device_name
from kinlearn.compact.centres import MOST_BYTES
from kinlearn.data.arrays import Flags, Floats, Indices
from kinlearn.kernels.names import as_kernel
from kinlearn.profile.quantiles import Profile
from kinlearn.resources import machine_memory
from kinlearn.ridge import LocalKernelRidge, LocalKernelRidgeClassifier
from kinlearn.ridge.local.halving import ROWS_PER_MEAN
from kinlearn.ridge.local.stream import Stream
from kinlearn.stopping import Deadline
from kinlearn.streaming.holding import HeldOut, mixed_in, split_sample
from kinlearn.streaming.parts import Source
from kinlearn.streaming.summing import Summing, Targets, Totals
from kinlearn.streaming.survey import Sample
from kinlearn.tables.notes import Notes
from kinlearn.tables.table import CHUNK_ROWS
from kinlearn.tuning.answers import Answers, class_scores
from kinlearn.tuning.folds import Fold, is_count
from kinlearn.tuning.scoring import Scorer

# The race only chooses among a few forms, so it needs fewer rows of the sample than the view does.
_RACE_ROWS, _VIEW_ROWS = 25_000, 100_000

# A model has at most this many centres, and fewer if they would take more bytes than the second.
_MOST_CENTRES, _MODEL_BYTES = 100_000, 100_000_000

# A batch holds this many numbers, unless that is more than this share of the memory.
_BATCH_NUMBERS, _BATCH_SHARE = 24_000_000, 0.05

# The scores of this many training rows put the two models' scores in the same units.
_ANCHORS = 500


@dataclass(frozen=True)
class Streamed:
    """`model` is fitted to `n_rows`. `checked` never saw the rows that `fold` holds out."""

    model: AutoModel
    checked: ScaledModel
    fold: Fold
    n_rows: int


def unmet_option(options: Any) -> tuple[str, str] | None:
    """Return a parameter of `Auto*` that a streamed fit cannot honour, and the reason."""
    only_ridge = "only the ridge family can be fitted from sums"
    is_given = {name: getattr(options, name) is not None for name in ("C", "n_neighbors")}
    takes = "vectors" if options.kernel is None else as_kernel(options.kernel).takes
    unmet = {
        "time_limit": options.time_limit not in (None, np.inf) and "every row has to be read",
        "C": is_given["C"] and only_ridge,
        "n_neighbors": is_given["n_neighbors"] and only_ridge,
        "families": options.families not in (None, "ridge", ["ridge"], ("ridge",)) and only_ridge,
        "kernel": takes == "strings" and "its cells are found among rows of numbers",
        "device": device_name(options.device) != "cpu" and "the sums are taken on the CPU",
        "cv": not is_count(options.cv) and "the folds are of a sample, so it takes only a number",
        "refit": not options.refit and "the refit is all that streams",
    }
    return next(((name, reason) for name, reason in unmet.items() if reason), None)


def fit_streamed(
    auto: AutoModel,
    source: Source,
    sample: Sample,
    dataset: Dataset,
    group: str | None,
    notes: Notes,
    progress: Progress = None,
) -> Streamed:
    """Fit a copy of `auto`. `dataset` is what the intake made of the sample."""
    places = sample.places(dataset.lines)
    drawn, rng = sample.drawn[places], check_random_state(auto.random_state)
    fold = split_sample(dataset, drawn, rng)
    model = _raced(auto, dataset.take(np.sort(fold.train[:_RACE_ROWS])), progress)

    def summed(rows: Indices, held: Indices) -> tuple[ScaledModel, Stream, Totals]:
        """Plan from some rows of the sample, and take the sums of all the rows."""
        recipe, learned = clone(model.best_estimator_), np.sort(rows[:_VIEW_ROWS])
        part = dataset.take(learned)
        view = View.learn(recipe, Deadline(), part.X, part.y, part.weights)
        stream, batch = _planned(auto, recipe, view, dataset, rows)
        usual, held_rows = view.finished(), sample.rows[places[held]]
        held_out = HeldOut.of(held_rows, dataset, held, usual, group, sample.n_rows)
        skipped = sample.rows.positions[places[np.union1d(learned, held)]]
        targets = Targets.of(dataset)
        job = Summing(usual, stream, batch, targets, held_out, skipped, sample.agreement)
        totals = source.total(job)
        if totals.n_read != sample.n_rows:
            counts = f"{sample.n_rows:,} rows to {totals.n_read:,}"
            raise ValueError(f"The data changed while it was read, from {counts}.")
        # The view encodes the rows that it learned from in its own way, so they are summed here.
        # So are the held-out ones, or every task would need a second set of sums for a few of them.
        for sums, own in ((totals.rest, learned), (totals.held, np.setdiff1d(held, learned))):
            if len(own):
                X = _mapped(view, dataset, own)
                stream.add(sums, X, view.modelled(dataset.y[own], X), dataset.counts[own])
        return recipe.having(view_=view), stream, totals

    planned, stream, totals = summed(fold.train, np.sort(fold.test))
    unseen, n_seen = planned.having(estimator_=stream.solved(totals.rest)), totals.rest.n_rows
    if dataset.times is not None:
        del totals  # Two sets of sums would double the memory.
        planned, stream, totals = summed(mixed_in(fold, rng), np.sort(fold.test))
    totals.remarks.tell(notes)
    whole = planned.having(estimator_=stream.solved(totals.rest + totals.held))

    whole = _completed(whole, unseen, dataset, drawn, Fold(fold.train, fold.test[::2]), totals)
    whole = compacted(whole, dataset, Deadline()) if auto.compact else whole
    checked, scored = _as_fitted(whole, unseen), Fold(fold.train, fold.test[1::2])
    n_rows = totals.rest.n_rows + totals.held.n_rows
    _record(model, whole, _score(auto, checked, dataset, scored), n_seen)
    model.recommendation_ = recommend(n_rows, len(whole.schema.features.origins))
    return Streamed(model, checked, scored, n_rows)


def _raced(auto: AutoModel, part: Dataset, progress: Progress) -> AutoModel:
    """Return a copy of `auto` that has raced the ridge family, and left its winner unfitted."""
    racer: AutoModel = clone(auto).set_params(families=["ridge"], refit=False)
    if auto.kernel is None and list((part.X.kinds or {}).values()) == ["text"]:
        racer.set_params(kernel="exponential")  # Otherwise it would go to a string kernel.
    features = replace(part, X=replace(part.X, target=None))  # As a Python caller gives them.
    racer.fit_dataset(features, Deadline(), Notes(), progress, auto.cv)
    racer.set_params(families=auto.families, refit=auto.refit, kernel=auto.kernel)
    return racer


def _planned(
    auto: AutoModel, recipe: ScaledModel, view: View, dataset: Dataset, rows: Indices
) -> tuple[Stream, int]:
    """Place the landmarks and the centres. Return the stream, and the rows of one batch."""
    width = _mapped(view, dataset, rows[:1]).shape[1]
    n_targets = int(dataset.strata.max()) + 1
    room = MOST_BYTES if auto.compact else _MODEL_BYTES
    n_centres = min(_MOST_CENTRES, room // (8 * width + 16 * (n_targets + 1)))
    kind = LocalKernelRidgeClassifier if dataset.classifying else LocalKernelRidge
    tuned = view.suited(clone(recipe.estimator)).get_params(deep=False)
    taken = {"alpha", "kernel", "gamma", "random_state"} & tuned.keys()
    local = kind(max_centers=n_centres, n_jobs=auto.n_jobs, **{name: tuned[name] for name in taken})
    local.alpha *= float(dataset.counts.mean())  # It was tuned for weights of mean 1.
    if is_classifier(local):
        weights = zip(np.unique(dataset.y).tolist(), recipe.class_weights.tolist(), strict=True)
        local.set_params(class_weight=dict(weights))
    rows = rows[: (ROWS_PER_MEAN + 1) * n_centres]
    X = _mapped(view, dataset, rows)
    y = view.modelled(dataset.y[rows], X)
    numbers = min(_BATCH_NUMBERS, int(_BATCH_SHARE * machine_memory() / 8))
    return Stream.planned(local, X, y, dataset.counts[rows]), numbers // (width + 4 * n_targets)


def _mapped(view: View, dataset: Dataset, rows: Indices) -> Floats:
    runs = gen_batches(len(rows), CHUNK_ROWS)
    return np.vstack([view.mapped(view.encoded(dataset.X[rows[run]])) for run in runs])


def _answers(model: ScaledModel, dataset: Dataset, fold: Fold) -> Answers:
    """Return the estimator's own answers, before any calibration or correction."""
    view, estimator, rows = model.view_, model.estimator_, fold.test
    X = _mapped(view, dataset, rows)
    if not dataset.classifying:
        return Answers(rows, dataset.y[rows], view.restored(estimator.predict(X), X))
    scores = class_scores(estimator, X)
    anchors = class_scores(estimator, _mapped(view, dataset, fold.train[:_ANCHORS]))
    codes = dataset.strata[rows]
    return Answers(rows, codes, scores.argmax(axis=1), model.classes_, scores, None, anchors)


def _completed(
    whole: ScaledModel,
    unseen: ScaledModel,
    dataset: Dataset,
    drawn: Flags,
    fold: Fold,
    totals: Totals,
) -> ScaledModel:
    """Return the model with all that comes from the answers of the one that saw fewer rows."""
    # The witnesses would move a mean, so they count for nothing.
    fair = replace(dataset, weights=dataset.counts * drawn)
    if (times := dataset.times) is not None:
        # A witness may be late, and intervals read how far ahead the held-out rows are.
        fold = Fold(fold.train[~(times[fold.train] >= times[fold.test].min())], fold.test)
    held_out = [(fold, _answers(unseen, dataset, fold))]
    whole = adjusted(whole, held_out, fair, Deadline(), totals.excess / totals.weight)
    # With no rows to train on, the model itself is asked, and not a small one in its place.
    only_held = Fold(np.arange(0), fold.test)
    shares = importances(_as_fitted(whole, unseen), dataset, only_held, Deadline())
    n_rows = totals.rest.n_rows + totals.held.n_rows
    profile = replace(Profile.learn(dataset.X[drawn], whole.schema), n_rows=n_rows)
    whole = whole.having(view_=whole.view_.finished(), estimator=clone(whole.estimator_))
    return whole.having(importances_=shares, profile_=profile)


def _as_fitted(model: ScaledModel, other: ScaledModel) -> ScaledModel:
    """Return a model's calibration, on the view and the estimator of another."""
    return model.having(view_=other.view_, estimator_=other.estimator_)


def _score(auto: AutoModel, checked: ScaledModel, dataset: Dataset, fold: Fold) -> float:
    scorer, weights = Scorer(auto.scoring), dataset.weights
    answers = _answers(checked, dataset, fold)
    if (target := checked.view_.target) is not None:
        estimates = target.corrected(answers.predicted, checked.smearing, checked.shift)
        answers = replace(answers, predicted=estimates)
    else:
        answers = with_probabilities(checked, answers)
        if scorer.is_default:
            weights = dataset.counts * checked.class_weights[dataset.strata]
        if not scorer.needs_model and dataset.second_is_positive:
            answers = replace(answers, classes=np.arange(answers.n_classes))
    return scorer(answers, weights, checked, dataset.X)


def _record(model: AutoModel, best: ScaledModel, score: float, n_rows: int) -> None:
    """Put the streamed model, and its score after `n_rows`, in place of the race's winner."""
    note = "the one family that streams; scored on held-out rows"
    line = replace(model.standings_[0], score=score, std=np.nan, n_rows=n_rows, note=note)
    model.best_estimator_, model.best_score_, model.standings_ = best, score, [line]
    if best.schema.target is not None:
        model.feature_names_in_ = np.array(best.schema.inputs, dtype=np.object_)
        model.n_features_in_ = len(best.schema.inputs)

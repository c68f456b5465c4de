"""A candidate's losses on held-out rows, and the one test that tells candidates apart."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from kinlearn.auto.dataset import Dataset
from kinlearn.auto.family import Family
from kinlearn.auto.model import ScaledModel
from kinlearn.auto.view import View
from kinlearn.data.arrays import Floats, Indices
from kinlearn.data.target_scale import TargetScale
from kinlearn.linear.mixing import learn_mixing
from kinlearn.tuning.answers import Answers
from kinlearn.tuning.axes import ParameterAxis, Point
from kinlearn.tuning.calibration import Calibration, calibrate
from kinlearn.tuning.cross_validation import CrossValidation, Result

# A lead counts if chance would give it this seldom. The simpler model is less safe the worse it may
# be, so the level rises with the lead's share of the loss: it is 0.15 for a lead of a tenth.
_SIGNIFICANCE, _PER_SHARE = 0.025, 1.5

# Each row is one way in which chance might have signed so many differences.
_SIGNS = np.random.default_rng(0).choice([-1.0, 1.0], (1_000, 256))

# A calibration reads about this many scores.
_MOST_SCORES = 100_000

# A user's score has no value for one row, so its noise is measured over this many parts of them.
_PARTS = 10


@dataclass(frozen=True, eq=False)
class Contender:
    """A family's estimator in an unfitted `model`, at a `point` of its `axes`.

    It keeps the number of its `entry` as it moves. Once it has been judged on the `n_rows` of a
    `rung`, the model has its calibration. `losses` are the shares of `loss` that come from each
    independent block of rows.
    """

    entry: int
    family: Family
    form: str  # the name of the model's view
    model: ScaledModel
    axes: tuple[ParameterAxis, ...]
    point: Point
    rung: int = 0
    n_rows: int = 0
    result: Result = field(default_factory=Result)
    loss: float = math.inf
    losses: Floats = field(default_factory=lambda: np.empty(0))

    def beats(self, other: "Contender") -> bool:
        """Tell whether its loss is lower by more than chance, by a paired randomisation test.

        Under a t test, one huge error would add so much noise that its model could not be beaten.
        """
        if not self.loss < other.loss:
            return False
        differences = np.nan_to_num(other.losses - self.losses)
        sums = np.bincount(np.arange(len(differences)) % _SIGNS.shape[1], differences)
        chance = np.mean(_SIGNS[:, : len(sums)] @ sums >= sums.sum() - 1e-9 * np.abs(sums).max())
        share = (other.loss - self.loss) / max(abs(self.loss), abs(other.loss))
        return bool(chance < max(_SIGNIFICANCE, _PER_SHARE * share))


def judged(
    contender: Contender, views: Sequence[View], dataset: Dataset, data: CrossValidation
) -> Contender:
    """Calibrate a contender on its own answers, and then find its scores and its losses."""
    if not (result := contender.result).answers:
        return contender
    pooled, model = Answers.joined(result.answers), contender.model
    if dataset.classifying:
        model = calibrated(model, pooled, dataset)
        answers = [with_probabilities(model, own) for own in result.answers]
        losses = _log_losses(Answers.joined(answers))
        if not data.scorer.needs_model and dataset.second_is_positive:
            answers = [replace(own, classes=np.arange(own.n_classes)) for own in answers]
    else:
        model, losses = _corrected(model, pooled, views[0], dataset)
        target = views[0].target
        assert target is not None
        answers = [
            replace(own, predicted=target.corrected(own.predicted, model.smearing, model.shift))
            for own in result.answers
        ]
    folds = zip(views, result.models, strict=True)
    width = getattr(data.X, "shape", (0,))[-1]
    models = [model.having(view_=v, estimator_=fit, n_features_in_=width) for v, fit in folds]
    scored = data.scored(replace(result, answers=answers, models=models))
    if data.scorer.is_default and dataset.far_targets.any() and dataset.times is None:
        # The R² of a fold that happens to hold no far target could be of any size.
        scored = replace(scored, scores=[data.scorer(Answers.joined(answers), data.score_weights)])
    contender = replace(contender, model=model, result=scored)
    if scored.score == -math.inf:
        return contender
    contender = replace(contender, result=replace(scored, answers=result.answers, models=()))
    if not data.scorer.is_default:
        return replace(contender, loss=-scored.score, losses=_by_part(scored, dataset, data))
    shares = dataset.counts[pooled.rows] / dataset.counts[pooled.rows].sum()
    by_block = np.bincount(_numbered(dataset.blocks[pooled.rows]), shares * losses).astype(float)
    return replace(contender, loss=float(by_block.sum()), losses=by_block)


def calibrated(model: ScaledModel, answers: Answers, dataset: Dataset) -> ScaledModel:
    """Return a classifier with the calibration that suits these scores."""
    is_whole = bool(np.isfinite(np.asarray(answers.scores)).all())
    answers = answers.take(np.flatnonzero(answers.possible)[: _MOST_SCORES // answers.n_classes])
    fitted, mixing = Calibration(), None
    if answers.scores is not None and len(answers.y):
        # Class weights have moved the scores, and must not count again through the probabilities.
        are_moved = bool(np.ptp(model.class_weights))
        counts = dataset.counts[answers.rows]
        mixing = learn_mixing(answers.scores, answers.y, counts) if is_whole else None
        scores = answers.scores if mixing is None else answers.scores @ mixing
        fitted = calibrate(scores, answers.y, counts, need_offsets=are_moved)
    return model.having(sharpness=fitted.scale, offsets=fitted.offsets, mixing=mixing)


def with_probabilities(model: ScaledModel, answers: Answers) -> Answers:
    assert answers.scores is not None
    shares = model.calibrated(answers.scores)
    return replace(answers, probabilities=shares, predicted=model.choices(shares))


def _log_losses(answers: Answers) -> Floats:
    """A row of a class that its fold never saw costs every candidate the same."""
    shares = np.asarray(answers.probabilities)[np.arange(len(answers.y)), answers.y]
    return np.where(answers.possible, -np.log(shares.clip(1e-6)), 0)


def _corrected(
    model: ScaledModel, answers: Answers, view: View, dataset: Dataset
) -> tuple[ScaledModel, Floats]:
    """Return a regressor whose estimates add up to the targets, and each row's loss.

    A capped model is two models, of the capped target and of the excess, and its loss is the sum of
    theirs. So an excess that nothing predicts adds no noise to a test between two capped models.
    A long tail would leave the loss to a few rows, so there targets and estimates count only up to
    where it starts.
    """
    assert view.target is not None
    shares = dataset.counts[answers.rows] / dataset.counts[answers.rows].sum()

    def correction(target: TargetScale, y: Floats) -> tuple[float, float]:
        # On later rows a bias is drift, which no model could have known of.
        drifts = dataset.times is not None
        return (1.0, 0.0) if drifts else target.correction(answers.predicted, shares, shares @ y)

    target, y = view.target, answers.y if view.cap is None else answers.y.clip(*view.cap)
    excess = answers.y - y
    if (start := dataset.long_tail) is not None:
        target = replace(target, limits=(target.limits[0], start))
        y, excess = y.clip(max=start), 0 * excess
    errors = y - target.corrected(answers.predicted, *correction(target, y))
    factor, shift = correction(view.target, answers.y)
    with np.errstate(over="ignore"):
        losses = errors**2 + (excess - shares @ excess) ** 2
    return model.having(smearing=factor, shift=shift), losses


def _by_part(result: Result, dataset: Dataset, data: CrossValidation) -> Floats:
    """Score a few parts of each fold, each of whole blocks. NaN stands for no score."""
    count, scores = math.ceil(_PARTS / len(result.answers)), []
    for answers, model in zip(result.answers, result.models, strict=True):
        parts = _numbered(dataset.blocks[answers.rows]) % count
        for part in np.unique(parts):
            # A part may well lack a class, which is no news to the user.
            with warnings.catch_warnings(action="ignore"):
                own = data.scored(Result([answers.take(parts == part)], [model]))
            scores.append(own.scores[0] if own.scores else math.nan)
    return np.divide(scores, -max(1, np.isfinite(scores).sum()))


def _numbered(values: Indices) -> Indices:
    return np.unique(values, return_inverse=True)[1]

"""Scores as lines of text, for `train`, `evaluate` and `info`."""

import numpy as np

from kinlearn.auto.base import AutoModel
from kinlearn.auto.family import family_of
from kinlearn.auto.model import ScaledModel
from kinlearn.cli.terminal import figure, table_lines
from kinlearn.evaluation.measures import two_class_measures, usual_measures
from kinlearn.tables.columns.features import LoneText
from kinlearn.tables.columns.target import Classes, Quantity
from kinlearn.tables.notes import counted, listed, quoted
from kinlearn.tuning.answers import Answers

_MOST_COLUMNS_SHOWN = 10


def measure_lines(measures: dict[str, float]) -> list[str]:
    return table_lines([[name, figure(value)] for name, value in measures.items()])


def threshold_lines(model: AutoModel) -> list[str]:
    """Say where the model decides, if that is at a threshold."""
    threshold, target = vars(model).get("threshold"), model.target_
    if threshold is None or not isinstance(target, Classes):
        return []
    label = quoted(target.labels[1])
    return [f"It predicts {label} where the probability of that is at least {threshold:g}."]


def class_lines(answers: Answers, target: Classes) -> list[str]:
    """Return the measures of two classes, and what to do about a class that is never predicted."""
    lines, labels = [], target.labels
    if measures := two_class_measures(answers):
        lines += [f"With {quoted(labels[1])} as the positive class:", *measure_lines(measures)]
        if np.mean(answers.y == 0) < 0.25:
            rare = two_class_measures(answers, positive=0)
            lines += [
                f"With the rarer {quoted(labels[0])} as the positive class:",
                *measure_lines(rare),
            ]
    if len(never := answers.never_predicted()):
        advice = "Train with --class-weight balanced"
        if len(labels) == 2:
            advice += f", or with --threshold {np.mean(answers.y == 1).clip(0.01, 0.99):.2f}"
        lines.append(f"The model never predicts {listed([labels[c] for c in never])}. {advice}.")
    return lines


def error_line(answers: Answers, target: Quantity) -> str:
    """Return the size of a regression's errors, in the target's own unit."""
    measures, unit = usual_measures(answers), f" {target.unit}".rstrip()
    mean, root = (
        figure(measures[name] * (100 if target.unit == "%" else 1)) + unit
        for name in ("mean_absolute_error", "root_mean_squared_error")
    )
    return f"Error in {quoted(target.name)}: mean absolute {mean}, root mean squared {root}."


def important_columns(model: ScaledModel, most: int = _MOST_COLUMNS_SHOWN) -> dict[str, float]:
    """Return the columns that matter most, in order, with their shares."""
    shares, schema = model.importances_, model.view_.schema
    if shares is None or schema is None:
        return {}
    leading = np.argsort(-shares, kind="stable")[:most]
    return {schema.inputs[at]: float(shares[at]) for at in leading if shares[at] >= 0.005}


def n_fitted_rows(model: AutoModel) -> int:
    """A model from an older file has no profile, and a compact one has no list of its rows."""
    profile = model.best_estimator_.profile_
    return len(model.lines_) if profile is None else profile.n_rows


def kept_rows_line(model: AutoModel) -> str | None:
    """Say what training data the model file holds, if it holds any."""
    best = model.best_estimator_
    if model.compact:
        return "This model is compact, and keeps no training row."
    if (kept_rows := family_of(best.estimator_).kept_rows) is None:
        return None
    try:
        count = kept_rows(best.estimator_)[0].n_samples_fit_
    except ValueError:  # It keeps only means of rows, or it has no support vectors.
        return None
    is_text = isinstance(best.schema.features, LoneText)
    what = counted(count, "training text" if is_text else "training row")
    return (
        f"This kind of model keeps {what} in its file. Share it only with those who may see them."
    )

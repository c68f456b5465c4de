"""A model's answers for the rows of a table, and the measures of how good they are."""

import difflib
from dataclasses import replace

import numpy as np
from sklearn.metrics import get_scorer_names

from kinlearn.auto.model import ScaledModel
from kinlearn.data.arrays import Floats, Indices, Labels
from kinlearn.tables.notes import Notes, listed, quoted
from kinlearn.tables.table import Table
from kinlearn.tuning.answers import Answers, among
from kinlearn.tuning.scoring import Scorer

CLASS_MEASURES = ("accuracy", "balanced_accuracy", "precision_macro", "recall_macro", "f1_macro")
ERRORS = ("root_mean_squared_error", "mean_absolute_error", "median_absolute_error")

_ROWS_AT_ONCE = 20_000


def answers_of(
    model: ScaledModel, table: Table, y: Labels, rows: Indices, classes: Labels | None, notes: Notes
) -> Answers:
    """Ask about some rows. `y` has a number, or a place among `classes`, for every row."""
    parts = []
    for part in np.array_split(rows, 1 + len(rows) // _ROWS_AT_ONCE):
        X = model.view_.mapped(model.schema.features.encode(table[part], notes))
        if classes is None:
            parts.append(Answers(part, y[part], model.predict_scaled(X)))
            continue
        predicted = np.searchsorted(classes, model.predict_scaled(X))
        shares = among(classes, model.classes_, model.probabilities_scaled(X), 0)
        parts.append(Answers(part, y[part], predicted, np.arange(len(classes)), None, shares))
    return Answers.joined(parts)


def measure(answers: Answers, scoring: str, weights: Floats | None = None) -> float:
    """Return the value of a scikit-learn scorer, or NaN where it is not defined."""
    if scoring not in (names := get_scorer_names()):
        near = difflib.get_close_matches(scoring, names, cutoff=0)
        raise ValueError(f"There is no scorer {quoted(scoring)}. Try {listed(near)}.")
    try:
        return Scorer(None if scoring == usual_score(answers) else scoring)(answers, weights)
    except (ValueError, AttributeError) as error:
        raise ValueError(f"--scoring {scoring} does not suit this target: {error}") from None


def usual_score(answers: Answers) -> str:
    return "accuracy" if answers.n_classes else "r2"


def usual_measures(answers: Answers) -> dict[str, float]:
    """Return accuracy and the averages over classes, or R² and errors in the target's unit."""
    if answers.n_classes:
        return {name: measure(answers, name) for name in CLASS_MEASURES}
    return {"r2": measure(answers, "r2")} | {n: -measure(answers, f"neg_{n}") for n in ERRORS}


def two_class_measures(answers: Answers, positive: int = 1) -> dict[str, float]:
    """Return the measures for one of two classes, or none if there are more."""
    if answers.n_classes != 2:
        return {}
    found, right = answers.predicted == positive, answers.y == positive
    shares = np.asarray(answers.probabilities)[:, [1 - positive, positive]]
    seen = replace(answers, y=1 * right, probabilities=shares).take(answers.y < 2)
    return {
        "recall": float(found[right].mean()) if right.any() else np.nan,
        "precision": float(right[found].mean()) if found.any() else 0.0,
        "roc_auc": measure(seen, "roc_auc"),
        "average_precision": measure(seen, "average_precision") if right.any() else np.nan,
        "log_loss": -measure(seen, "neg_log_loss"),
    }


def confusion(answers: Answers) -> Indices:
    """Return the counts, with a row for each true class and a column for each predicted."""
    n, seen = answers.n_classes, answers.take(answers.y < answers.n_classes)
    return np.bincount(seen.y * n + seen.predicted, minlength=n * n).reshape(n, n)

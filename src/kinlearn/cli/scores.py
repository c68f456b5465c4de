"""The usual scores, under scikit-learn's names, and how one is printed."""

import warnings

from sklearn import metrics

from kinlearn.data.arrays import Floats, Indices

MOST_CLASSES_SHOWN = 30


def figure(value: float) -> str:
    """Return a score as text, to four places unless its unit is far from 1."""
    if abs(value) >= 100:
        return f"{value:,.1f}" if abs(value) < 1e12 else f"{value:.4e}"
    return f"{value:.2e}" if 0 < abs(value) < 1e-4 else f"{value:.4f}"


def class_scores(y: Indices, predicted: Indices) -> dict[str, float]:
    """Return accuracy, and the averages over the classes that occur."""
    # A small file may lack a class, which scikit-learn allows for but warns of.
    with warnings.catch_warnings(action="ignore"):
        precision, recall, f1, _ = metrics.precision_recall_fscore_support(
            y, predicted, average="macro"
        )
        return {
            "accuracy": metrics.accuracy_score(y, predicted),
            "balanced_accuracy": metrics.balanced_accuracy_score(y, predicted),
            "precision_macro": precision,
            "recall_macro": recall,
            "f1_macro": f1,
        }


def quantity_scores(y: Floats, predicted: Floats) -> dict[str, float]:
    """Return R², which is NaN for one row, and the errors in the target's own unit."""
    return {
        "r2": metrics.r2_score(y, predicted),
        "root_mean_squared_error": metrics.root_mean_squared_error(y, predicted),
        "mean_absolute_error": metrics.mean_absolute_error(y, predicted),
        "median_absolute_error": metrics.median_absolute_error(y, predicted),
    }


def confusion(y: Indices, predicted: Indices, n_classes: int) -> Indices:
    """Return the counts, with a row for each true class and a column for each predicted."""
    counts: Indices = metrics.confusion_matrix(y, predicted, labels=range(n_classes))
    return counts

"""The classic rule for choosing a margin model by the shape of the data."""

from dataclasses import dataclass
from typing import Literal

from kinlearn.data.checks import check_integer

MOST_KERNEL_ROWS = 100_000


@dataclass(frozen=True)
class Recommendation:
    """A kind of model, and why it suits."""

    model: Literal["linear", "gaussian", "landmarks"]
    reason: str


def recommend(n_samples: int, n_features: int) -> Recommendation:
    """Say which margin model to try first.

    Parameters
    ----------
    n_samples, n_features : int

    Returns
    -------
    Recommendation
        Its `model` is "linear" when features are at least as many as samples, else "gaussian" up
        to 100,000 samples, else "landmarks". Its `reason` is a sentence.

    Examples
    --------
    >>> recommend(n_samples=5_000, n_features=20).model
    'gaussian'
    """
    rows = check_integer("n_samples", n_samples, at_least=1)
    columns = check_integer("n_features", n_features, at_least=1)
    if columns >= rows:
        return Recommendation(
            "linear",
            f"With {columns:,} features for {rows:,} samples, a flat boundary is already flexible "
            "enough: use logistic regression or a linear SVM.",
        )
    if rows <= MOST_KERNEL_ROWS:
        return Recommendation(
            "gaussian",
            f"{rows:,} samples of {columns:,} features are enough to learn a curved boundary, and "
            "few enough for an exact SVM: use a Gaussian kernel.",
        )
    return Recommendation(
        "landmarks",
        f"An exact kernel SVM is slow on {rows:,} samples: use a linear model of the similarities "
        "to some landmarks, whose time grows only in step with the samples.",
    )

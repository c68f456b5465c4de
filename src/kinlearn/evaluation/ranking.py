"""Every family of model, and two of scikit-learn's as yardsticks, on the same held-out rows."""

from dataclasses import replace
from functools import partial

from sklearn import neural_network
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from threadpoolctl import threadpool_limits

from kinlearn.auto.dataset import Dataset
from kinlearn.auto.families import FAMILIES
from kinlearn.auto.model import ScaledClassifier, ScaledModel, ScaledRegressor
from kinlearn.data.rows import as_dense
from kinlearn.evaluation.experiment import Experiment
from kinlearn.evaluation.held_out import (
    HeldOutScore,
    Progress,
    Turn,
    baseline,
    cross_validate,
    turns,
)
from kinlearn.stopping import Deadline

PERCEPTRON = "multi-layer perceptron"
YARDSTICKS = (PERCEPTRON, "gradient boosting")

# Boosting takes only dense rows, so sparse ones are converted for it, up to this size.
_MOST_DENSE_CELLS = 50_000_000
_MANY_ROWS = 10_000


def rank(experiment: Experiment, deadline: Deadline, progress: Progress) -> list[HeldOutScore]:
    """Return the score of each model and of the baseline, best first."""
    trivial, scores = baseline(experiment), []
    # The yardsticks cannot be cut short, so they go first and the others share the time left.
    names = [
        *YARDSTICKS,
        *(f for f in FAMILIES if experiment.dataset.classifying or f != "logistic"),
    ]
    fits = turns(len(names) * len(experiment.folds), deadline, progress)
    for name in names:
        own = replace(experiment, auto=clone(experiment.auto).set_params(families=[name]))
        fit = partial(_fit_yardstick, name, own.auto.random_state) if name in YARDSTICKS else None
        try:
            scores.append(cross_validate(name, own, fits, fit))
        except (ValueError, MemoryError) as error:
            scores.append(HeldOutScore(name, f"left out: {error}"))
    if not any(score.answers for score in scores):
        raise ValueError(f"No model could be fitted; the last was {scores[-1].remark}")
    scores = [*scores[len(YARDSTICKS) :], *scores[: len(YARDSTICKS)], trivial]
    return sorted(scores, key=lambda one: (0, -one.value) if one.answers else (1, 0))


def _fit_yardstick(name: str, seed: int, part: Dataset, turn: Turn) -> tuple[ScaledModel, str]:
    turn[1](name)
    if name == PERCEPTRON:
        kind = neural_network.MLPClassifier if part.classifying else neural_network.MLPRegressor
        # As boosting does by default, it stops early where there are rows to spare.
        estimator = kind(early_stopping=len(part) > _MANY_ROWS, random_state=seed)
    else:
        matrix = part.X.sparse
        if matrix is not None and len(part) * len(set(matrix.indices)) > _MOST_DENSE_CELLS:
            raise ValueError("it needs dense rows, and these would be too large")
        kind = HistGradientBoostingClassifier if part.classifying else HistGradientBoostingRegressor
        estimator = make_pipeline(FunctionTransformer(as_dense), kind(random_state=seed))
    model = (ScaledClassifier if part.classifying else ScaledRegressor)(
        estimator, kinds=part.X.kinds
    )
    # On a small table, boosting's threads spend longer waiting for each other than working.
    with threadpool_limits(None if len(part) > _MANY_ROWS else 1):
        model.fit_by(turn[0], part.X, part.y)
    return model, "scikit-learn's, not tuned"

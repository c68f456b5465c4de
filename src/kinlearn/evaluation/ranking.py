"""Every family of model, and two of scikit-learn's as yardsticks, on the same held-out rows."""

from dataclasses import dataclass, replace
from functools import partial
from statistics import mean, mode

from sklearn import neural_network
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from threadpoolctl import threadpool_limits

from kinlearn.auto import ScaledClassifier, ScaledRegressor
from kinlearn.auto.examples import Examples
from kinlearn.data.rows import as_dense
from kinlearn.evaluation.choices import FAMILIES
from kinlearn.evaluation.experiment import Experiment
from kinlearn.evaluation.held_out import HeldOutScore, baseline
from kinlearn.evaluation.time_slot import TimeSlot
from kinlearn.evaluation.training import Fit, cross_validate, tune

PERCEPTRON = "multi-layer perceptron"
BOOSTING = "gradient boosting"
YARDSTICKS = (PERCEPTRON, BOOSTING)

# Boosting takes only dense rows, so sparse ones are converted for it, up to this size.
_MOST_DENSE_CELLS = 50_000_000
_MANY_ROWS = 10_000


@dataclass(frozen=True)
class Entry:
    """A line of the ranking. `seconds` is the time to tune and fit once."""

    name: str
    score: HeldOutScore | None
    seconds: float
    remark: str
    fit: Fit | None = None  # one with the settings in `remark`

    @property
    def is_ours(self) -> bool:
        return self.name in FAMILIES


def rank(experiment: Experiment, slot: TimeSlot) -> list[Entry]:
    """Return an entry for each model and for the baseline, best first."""
    trivial_name, trivial = baseline(experiment)
    families = [f for f in reversed(FAMILIES) if experiment.classifying or f != "logistic"]
    # The yardsticks cannot be cut short, so they go first and the others share the time left.
    names = [*YARDSTICKS, *families]
    entries = list(map(partial(_entry, experiment), names, slot.divided(len(names))))
    if not any(entry.score for entry in entries):
        raise ValueError(f"No model could be fitted; the last was {entries[-1].remark}")
    entries = [*reversed(entries), Entry("baseline", trivial, 0, trivial_name)]
    return sorted(entries, key=lambda e: (e.score is None, -e.score.value if e.score else 0))


def _entry(experiment: Experiment, name: str, slot: TimeSlot) -> Entry:
    fit = partial(_fit_yardstick, name) if name in YARDSTICKS else tune
    slots = slot.divided(len(experiment.folds))
    try:
        fits, score = cross_validate(replace(experiment, families=[name]), fit, slots)
    except (ValueError, MemoryError) as error:
        return Entry(name, None, 0, f"left out: {error}")
    settings = mode(fit.settings for fit in fits)
    typical = next(fit for fit in fits if fit.settings == settings)
    return Entry(name, score, mean(fit.seconds for fit in fits), settings, typical)


def _fit_yardstick(name: str, experiment: Experiment, part: Examples, slot: TimeSlot) -> Fit:
    slot.report(name)
    classifying, seed = experiment.classifying, experiment.choices.seed
    if name == PERCEPTRON:
        kind = neural_network.MLPClassifier if classifying else neural_network.MLPRegressor
        # As boosting does by default, it stops early where there are rows to spare.
        estimator = kind(early_stopping=len(part.y) > _MANY_ROWS, random_state=seed)
    else:
        matrix = part.X.sparse
        if matrix is not None and len(part) * len(set(matrix.indices)) > _MOST_DENSE_CELLS:
            raise ValueError("it needs dense rows, and these would be too large")
        kind = HistGradientBoostingClassifier if classifying else HistGradientBoostingRegressor
        estimator = make_pipeline(FunctionTransformer(as_dense), kind(random_state=seed))
    scaled = ScaledClassifier if classifying else ScaledRegressor
    # On a small table, boosting's threads spend longer waiting for each other than working.
    with threadpool_limits(None if len(part.y) > _MANY_ROWS else 1):
        model = scaled(estimator, kinds=part.X.kinds)
        stop = model.fit_by(slot.deadline, part.X, part.y)
    return Fit.of(experiment, part, model, stop)

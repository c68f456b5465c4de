"""Every family of model, and two of scikit-learn's as yardsticks, on the same held-out rows."""

import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from scipy import sparse
from sklearn import ensemble, neural_network
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from threadpoolctl import threadpool_limits

from kinlearn.auto import ScaledClassifier, ScaledRegressor
from kinlearn.cli import held_out, terminal
from kinlearn.cli.choices import FAMILIES
from kinlearn.cli.fitting import Budget, TrainingSet, class_options, describe_parameters
from kinlearn.cli.held_out import Answers, Score
from kinlearn.cli.study import Study
from kinlearn.data.rows import as_dense
from kinlearn.tables.notes import Notes

PERCEPTRON = "multi-layer perceptron"
BOOSTING = "gradient boosting"
YARDSTICKS = (PERCEPTRON, BOOSTING)

# Boosting takes only dense rows, so sparse ones are spread out for it up to this size.
_MOST_DENSE_CELLS = 50_000_000
_MANY_ROWS = 10_000


@dataclass(frozen=True)
class Entry:
    """A line of the ranking. `seconds` is the time to tune and fit once."""

    name: str
    score: Score | None
    seconds: float
    remark: str

    @property
    def is_ours(self) -> bool:
        return self.name in FAMILIES


def rank(study: Study, budget: Budget) -> list[Entry]:
    """Return an entry for each model and for the baseline, best first."""
    trivial_name, trivial = held_out.baseline(study)
    class_options(study)  # A mistaken option is an error, not a reason to leave a family out.
    # The yardsticks cannot be cut short, so they go first and the others share the time left.
    names = [*YARDSTICKS, *(f for f in reversed(FAMILIES) if study.classifying or f != "logistic")]
    entries = []
    with terminal.progress(len(names)) as bar:
        for done, name in enumerate(names):
            bar.set_postfix_str("")
            bar.set_description_str(name)
            own = Budget(budget.share(len(names) - done))
            try:
                entries.append(_contest(study, name, own, bar.set_postfix_str))
            except (ValueError, MemoryError) as error:
                entries.append(Entry(name, None, 0, f"left out: {error}"))
            bar.update()
    if not any(entry.score for entry in entries):
        raise ValueError(f"No model could be fitted; the last was {entries[-1].remark}")
    entries = [*reversed(entries), Entry("baseline", trivial, 0, trivial_name)]
    return sorted(entries, key=lambda e: (e.score is None, -e.score.value if e.score else 0))


def _contest(study: Study, name: str, budget: Budget, progress: Callable[[str], object]) -> Entry:
    answers, remarks, seconds = [], [], 0.0
    for done, fold in enumerate(study.folds):
        part = TrainingSet.prepare(study, fold.train, [name], Notes())
        start = time.perf_counter()
        if name in YARDSTICKS:
            fitted, remark = _fit_yardstick(name, part), "scikit-learn's, not tuned"
        else:
            search = part.tune([name], budget.share(len(study.folds) - done), progress)
            fitted, remark = search.best_estimator_, describe_parameters(search.best_params_)
        seconds += time.perf_counter() - start
        answers.append(Answers.of(part.model(fitted), study, fold.test))
        remarks.append(remark)
    commonest = max(remarks, key=remarks.count)
    return Entry(name, held_out.score(study, answers), seconds / len(study.folds), commonest)


def _fit_yardstick(name: str, part: TrainingSet) -> Any:
    classifying, seed = part.study.classifying, part.study.choices.seed
    if name == PERCEPTRON:
        kind = neural_network.MLPClassifier if classifying else neural_network.MLPRegressor
        # As boosting does by default, it stops early where there are rows to spare.
        estimator = kind(early_stopping=len(part.y) > _MANY_ROWS, random_state=seed)
    else:
        if sparse.issparse(part.X) and part.X.shape[0] * part.X.shape[1] > _MOST_DENSE_CELLS:
            raise ValueError("it needs dense rows, and these would be too large")
        kind = (
            ensemble.HistGradientBoostingClassifier
            if classifying
            else ensemble.HistGradientBoostingRegressor
        )
        estimator = make_pipeline(FunctionTransformer(as_dense), kind(random_state=seed))
    scaled = ScaledClassifier if classifying else ScaledRegressor
    # On a small table, boosting's threads spend longer waiting for each other than working.
    threads = threadpool_limits(None if len(part.y) > _MANY_ROWS else 1)
    with threads, warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model = scaled(estimator, "standard" if part.features.needs_scaling else None)
        return model.fit(part.X, part.y)

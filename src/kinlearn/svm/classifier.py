"""What the support vector classifiers share."""

import copy
from collections.abc import Callable
from itertools import chain

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state, gen_batches
from sklearn.utils.metaestimators import available_if

from kinlearn.backends.protocol import Terms
from kinlearn.data.arrays import Data, Floats, Indices, Input, Labels
from kinlearn.data.checks import check_choice
from kinlearn.data.rows import as_dense
from kinlearn.data.targets import encode_classes
from kinlearn.resources import require_memory, thread_count
from kinlearn.solvers.dual import DualStopping, Solutions
from kinlearn.stopping import Stop
from kinlearn.svm.machine import KernelMachine
from kinlearn.svm.multiclass import OneVsAll, OneVsOne, Scheme, TwoClasses
from kinlearn.svm.training import Task, Training
from kinlearn.tuning import calibration
from kinlearn.tuning.copies import copy_groups
from kinlearn.tuning.folds import make_folds

# The values of `probability` that mean no. The second is what scikit-learn's SVC has by default.
_OFF = (False, "deprecated")

_CALIBRATION_FOLDS = 5
_CALIBRATION_VALUES = 2**22  # the decision values that are held at a time


def gives_probabilities(model: BaseEstimator) -> bool:
    """Tell `available_if` whether there is a `predict_proba`."""
    if model.probability in _OFF:
        raise AttributeError("predict_proba is not available when probability=False")
    return True


class KernelClassifier(ClassifierMixin, KernelMachine):
    """Two-class machines, the scheme that joins them, and their calibration."""

    def predict(self, X: Input) -> Labels:
        """Return the class of each row."""
        queries, scheme = self._queries(X), self._scheme()
        codes = self._expansion.classify(queries, scheme.winners, scheme.sure_winners)
        return self.classes_[codes]

    def decision_function(self, X: Input) -> Floats:
        """Return f(x) for two classes; for more, a column for each class or each machine."""
        queries, scheme = self._queries(X), self._scheme()
        raw = isinstance(scheme, OneVsOne) and self.decision_function_shape == "ovo"
        shape = (lambda values: values.T.copy()) if raw else scheme.scores
        return self._expansion.map(queries, shape)

    @available_if(gives_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Input) -> Floats:
        """Return a probability for each class in `classes_`."""
        queries, scheme = self._queries(X), self._scheme()
        if not hasattr(self, "probability_scale_"):
            raise NotFittedError(
                "predict_proba is not available when fitted with probability=False"
            )

        fitted = calibration.Calibration(self.probability_scale_, self.probability_offsets_)

        def probabilities(values: Floats) -> Floats:
            return fitted.probabilities(self._margins(values), scheme.winners(values))

        return self._expansion.map(queries, probabilities)

    @available_if(gives_probabilities)  # type: ignore[untyped-decorator]
    def predict_log_proba(self, X: Input) -> Floats:
        """Return the logarithm of `predict_proba`."""
        with np.errstate(divide="ignore"):
            logs: Floats = np.log(self.predict_proba(X))
        return logs

    def _scheme(self) -> Scheme:
        if len(self.classes_) == 2:
            return TwoClasses(2)
        if self.multi_class_ == "ovr":
            return OneVsAll(len(self.classes_))
        return OneVsOne(len(self.classes_), self.break_ties, thread_count(self.n_jobs))

    def _margins(self, values: Floats) -> Floats:
        margins = self._scheme().margins(values)
        if margins.ndim == 2 and self.n_support_.any():
            margins[:, self.n_support_ == 0] = -np.inf  # These classes had no weight.
        return margins

    def _task(self, y: Input, weights: Floats) -> Task:
        check_choice("multi_class", self.multi_class, ("ovo", "ovr"))
        check_choice("decision_function_shape", self.decision_function_shape, ("ovr", "ovo"))
        check_choice("probability", self.probability, (True, *_OFF))
        check_choice("break_ties", self.break_ties, (True, False))
        labels = encode_classes(y, weights, self.class_weight, balance_counts=True)
        self.classes_, self.class_weight_ = labels.classes, labels.class_weights
        self.multi_class_ = self.multi_class
        require_memory(
            1000 * self._scheme().n_machines, f"Machines for {len(self.classes_):,} classes"
        )
        return Task.of(labels.codes, labels.weights)

    def _machine_count(self) -> int:
        return self._scheme().n_machines

    def _pass_count(self) -> int:
        return 1 if self.probability in _OFF else 1 + _CALIBRATION_FOLDS

    def _groups(self, task: Task, n_rows: int) -> Indices | None:
        return _by_row(task, n_rows) if isinstance(self._scheme(), OneVsOne) else None

    def _learn_more(
        self, training: Training, task: Task, solutions: Solutions, stopping: DualStopping
    ) -> Stop:
        if self.probability in _OFF:
            return Stop.CONVERGED
        groups = np.arange(len(task.rows))
        if self.kernel_.takes != "anything":
            groups = copy_groups(training.X, _by_row(task, training.X.shape[0]))[task.rows]
        splits = _calibration_splits(task, groups, check_random_state(self.random_state))
        stop = Stop.DEADLINE if splits and stopping.deadline.passed() else Stop.CONVERGED
        final, fold_solutions = self._values_of(training, task, solutions), solutions
        if splits and stop is Stop.CONVERGED:
            problems = chain(*(self._problems(seen) for seen, _ in splits))
            fold_solutions = self._solved(training, problems, stopping)
            stop = fold_solutions.stop
        else:
            splits = [(task, task)]
        margins, count = [], self._machine_count()
        for fold, (seen, held) in enumerate(splits):
            own = self._values_of(
                training, seen, fold_solutions.between(fold * count, (fold + 1) * count)
            )
            anchors = seen.rows[:: 1 + len(seen.rows) // calibration.ANCHOR_ROWS]
            own_anchors, final_anchors = own(anchors), final(anchors)
            for run in gen_batches(len(held.rows), 1 + _CALIBRATION_VALUES // len(solutions)):
                values = calibration.aligned(own(held.rows[run]), own_anchors, final_anchors)
                margins.append(self._scheme().margins(values.T))
        scores = np.concatenate(margins)
        codes = np.concatenate([held.targets for _, held in splits])
        if scores.ndim == 2:
            scores[:, np.bincount(task.targets, minlength=len(self.classes_)) == 0] = -np.inf
        weights = np.concatenate([held.weights for _, held in splits]) / self.class_weight_[codes]
        fitted = calibration.calibrate(scores, codes, weights)
        self.probability_scale_, self.probability_offsets_ = fitted.scale, fitted.offsets
        return stop

    def _values_of(
        self, training: Training, task: Task, solutions: Solutions
    ) -> Callable[[Indices], Floats]:
        """Return what gives the decision values of these machines, with a row for each query."""
        model = copy.copy(self)
        model.__dict__.pop("feature_names_in_", None)
        model._adopt(training.X, task, solutions)
        return lambda rows: model._expansion.map(model._queries(training.X[rows]), np.transpose)

    def _shortfall(self, stop: Stop) -> str:
        late = stop is Stop.DEADLINE and self.probability not in _OFF
        return super()._shortfall(stop) + late * " Its probabilities may be too confident."

    def _adopt(self, X: Data, task: Task, solutions: Solutions) -> None:
        super()._adopt(X, task, self._scheme().finished(task, solutions))

    def _arrange(self, task: Task, solutions: Solutions) -> tuple[Indices, Floats]:
        scheme, class_of = self._scheme(), _by_row(task, task.rows.max() + 1)
        rows, machines = solutions.support.ids, solutions.support.owners()
        support = np.flatnonzero(np.bincount(rows))
        support = support[class_of[support].argsort(kind="stable")]
        column_of = np.empty_like(class_of)
        column_of[support] = np.arange(len(support))

        dual_coef = np.zeros((scheme.n_dual_rows, len(support)))
        dual_coef[scheme.dual_rows(machines, class_of[rows]), column_of[rows]] = solutions.coef
        self.n_support_ = np.bincount(class_of[support], minlength=scheme.n_classes)
        self.n_iter_ = solutions.steps
        return support, dual_coef

    def _terms(self) -> Terms:
        return self._scheme().terms(as_dense(self.dual_coef_), self.n_support_, self.intercept_)


def _calibration_splits(
    task: Task, groups: Indices, rng: np.random.RandomState
) -> list[tuple[Task, Task]]:
    """Return the training and held-out rows of each fold. A class's only row is never scored."""
    firsts = np.unique(groups, return_index=True)[1]
    scorable = np.bincount(task.targets[firsts])[task.targets] > 1
    if len(np.unique(task.targets[scorable])) < 2:
        return []
    strata = np.unique(task.targets, return_inverse=True)[1]
    folds = make_folds(_CALIBRATION_FOLDS, None, strata, strata, groups, rng, 1.0 * scorable)
    return [(task.take(np.sort(fold.train)), task.take(fold.test)) for fold in folds]


def _by_row(task: Task, n_rows: int) -> Indices:
    """Return each row's class, and 0 for rows that take no part."""
    codes = np.zeros(n_rows, np.int64)
    codes[task.rows] = task.targets
    return codes

"""Every library's Gaussian SVM as a contender, each set up to be at its best."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics import accuracy_score, r2_score

from benchmarks.case import OURS, Case, Contender, Scores, Stopwatch
from benchmarks.datasets import Split
from benchmarks.work import WorkMeter

PEER_CACHE_MB = 2000


@dataclass(frozen=True)
class Machine:
    """The problem that each library is set, at `gamma="scale"` and `tol=1e-3`."""

    C: float
    estimator: str = "SVC"
    sparse_suits_scikit_learn: bool = False
    audited: bool = False  # whether to recompute optimality, which takes two classes

    def case(self, name: str, load: Callable[[Path], Split]) -> Case:
        """Return the case in which every library solves this problem."""
        ours = Contender(OURS, self.kinlearn)
        peers = [
            Contender("scikit-learn", self.scikit_learn),
            *self.intel_peers(),
            Contender("LIBSVM", self.libsvm, "libsvm"),
        ]
        return Case(name, load, [ours, *peers])

    def intel_peers(self) -> list[Contender]:
        """Return scikit-learn-intelex in both precisions."""
        return [
            Contender(f"intelex {dtype}", partial(self.intelex, dtype=dtype), "sklearnex")
            for dtype in ("float32", "float64")
        ]

    def kinlearn(self, data: Split, clock: Stopwatch) -> Scores:
        make = partial(getattr(import_module("kinlearn"), self.estimator), C=self.C)
        meter = WorkMeter()
        model = clock("fit", lambda: meter.fit(make(), data.X, data.y))
        scores = self._predict(model, data.X_test, data, clock)
        work = meter.scores(data.X, model.support_)
        return scores | {"kkt_violation_": model.kkt_violation_} | work

    def scikit_learn(self, data: Split, clock: Stopwatch) -> Scores:
        form = sparse.csr_matrix if self.sparse_suits_scikit_learn else lambda X: X
        # kinlearn breaks ties by default, which costs scikit-learn nothing.
        ties = {"break_ties": True} if self.estimator == "SVC" else {}
        make = partial(self._peer("sklearn.svm"), **ties)
        X = form(data.X)
        model = clock("fit", lambda: make().fit(X, data.y))
        return self._predict(model, form(data.X_test), data, clock)

    def intelex(self, data: Split, clock: Stopwatch, dtype: str) -> Scores:
        X, X_test = data.X.astype(dtype, copy=False), data.X_test.astype(dtype, copy=False)
        make = self._peer("sklearnex.svm")
        return self._predict(clock("fit", lambda: make().fit(X, data.y)), X_test, data, clock)

    def libsvm(self, data: Split, clock: Stopwatch) -> Scores:
        from libsvm.svm import libsvm, svm_parameter, svm_problem
        from libsvm.svmutil import svm_train

        # Its Python layer converts rows slowly, so that is done before the clock starts.
        train = svm_problem(data.y.astype(float), sparse.csr_matrix(data.X))
        test = svm_problem(data.y_test.astype(float), sparse.csr_matrix(data.X_test))
        kind = {"SVC": 0, "SVR": 3}[self.estimator]
        options = f"-q -s {kind} -c {self.C} -g {scale_gamma(data.X)} -m {PEER_CACHE_MB}"
        model = clock("fit", lambda: svm_train(train, svm_parameter(options)))
        rows = test.x[: test.l]
        predicted = clock("predict", lambda: [libsvm.svm_predict(model, row) for row in rows])
        support = np.array(model.get_sv_indices()) - 1
        return self._scores(data, predicted, support, np.transpose(model.get_sv_coef()))

    def _peer(self, module: str) -> Callable[..., Any]:
        estimator = getattr(import_module(module), self.estimator)
        return partial(estimator, C=self.C, cache_size=PEER_CACHE_MB)

    def _predict(self, model: Any, X_test: Any, data: Split, clock: Stopwatch) -> Scores:
        predicted = clock("predict", lambda: model.predict(X_test))
        return self._scores(data, predicted, model.support_, model.dual_coef_)

    def _scores(self, data: Split, predicted: Any, support: Any, coefficients: Any) -> Scores:
        score = r2_score if self.estimator == "SVR" else accuracy_score
        scores = {"Test score": score(data.y_test, predicted)}
        if self.audited:
            alpha = np.zeros(len(data.y))
            alpha[support] = np.abs(coefficients[0])
            scores["Recomputed gap"] = optimality_gap(data.X, data.y, alpha, self.C)
        return scores


def scale_gamma(X: np.ndarray) -> float:
    """Return what `gamma="scale"` stands for."""
    return float(1 / (X.shape[1] * X.var()))


def optimality_gap(X: np.ndarray, y: np.ndarray, alpha: np.ndarray, C: float) -> float:
    """Return the gap of the most violating pair, in float64 from direct differences."""
    sign = np.where(y == y.max(), 1.0, -1.0)
    vectors, weights, gamma = X[alpha > 0], (sign * alpha)[alpha > 0], scale_gamma(X)
    blocks = np.array_split(X, len(X) // 256 + 1)
    fitted = [np.exp(-gamma * cdist(block, vectors, "sqeuclidean")) @ weights for block in blocks]
    residual = sign - np.concatenate(fitted)
    can_rise = np.where(sign > 0, alpha < C, alpha > 0)
    can_fall = np.where(sign > 0, alpha > 0, alpha < C)
    return float(residual[can_rise].max() - residual[can_fall].min())

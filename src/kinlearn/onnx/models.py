"""The graph of each kind of model, from its rows to its answers."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular

from kinlearn.backends.protocol import Terms
from kinlearn.data.rows import as_dense
from kinlearn.kernels import Linear
from kinlearn.kernels.monomials import Monomials
from kinlearn.landmarks import Landmarks
from kinlearn.linear import LogisticRegression
from kinlearn.metric import LearnedMetric
from kinlearn.onnx.formulas import from_kernel_values
from kinlearn.onnx.graph import Value
from kinlearn.onnx.local import local_values
from kinlearn.ridge import KernelRidgeClassifier, LocalKernelRidgeClassifier
from kinlearn.ridge.classifier import BEND, LEAST_BENT
from kinlearn.ridge.local.base import LocalMachine
from kinlearn.svm.classifier import KernelClassifier
from kinlearn.svm.machine import KernelMachine
from kinlearn.svm.multiclass import OneVsOne, duels_of
from kinlearn.tuning.calibration import LEAD, Calibration

# Below this, log(1 + exp(x)) is exp(x) to eight digits, which is all that the sum would keep.
_LOG_IS_LINEAR = -18.0


@dataclass(frozen=True)
class Decision:
    """Each row's class by its number, its decision values, and its probabilities if any."""

    codes: Value
    scores: Value
    probabilities: Value | None


def values(model: Any, X: Value) -> Value:
    """Return f(x), with a column for each machine or target."""
    if isinstance(model, LocalMachine):
        return local_values(model, X)
    intercepts = np.atleast_1d(model.intercept_).astype(np.float64)
    if isinstance(model, KernelMachine) and not isinstance(model.kernel_, Linear):
        if not len(model.support_):
            return X.apply("MatMul", np.zeros((model.n_features_in_, 1))).apply("Add", intercepts)
        sums = partial(_sums, terms=model._terms())
        return from_kernel_values(model._working_kernel(), model.support_vectors_, X, sums)

    def affine(coef: Any) -> Callable[[Value], Value]:
        return lambda terms: terms @ np.atleast_2d(coef).T + intercepts

    if hasattr(model, "landmarks_"):
        return from_kernel_values(model.kernel_, model.landmarks_, X, affine(model.dual_coef_))
    if hasattr(model, "primal_coef_") and (monomials := Monomials.of(model.kernel_)):
        expand = partial(_monomials, monomials, model.n_features_in_)
        finish = affine(model.primal_coef_.T)
        return X.in_blocks(len(model.primal_coef_), lambda block: finish(expand(block)))
    if hasattr(model, "X_fit_"):
        return from_kernel_values(model.kernel_, model.X_fit_, X, affine(model.dual_coef_.T))
    return affine(as_dense(model.coef_))(X)


def _monomials(monomials: Monomials, n_columns: int, X: Value) -> Value:
    columns, factors = monomials.terms(n_columns)
    padded = X.apply("Pad", [0, 0, 0, 1], 1.0)
    return reduce(Value.__mul__, map(padded.columns, columns)) * factors


def features(model: LearnedMetric | Landmarks, X: Value) -> Value:
    if isinstance(model, Landmarks):
        similarities = from_kernel_values(model.kernel_, model.landmarks_, X, lambda same: same)
        if (whitening := model.whitening_) is None:
            return similarities
        basis, projection = whitening.basis, np.zeros((model.landmarks_.shape[0],) * 2)
        projection[np.ix_(basis, basis)] = solve_triangular(
            whitening.cholesky.T, np.eye(len(basis))
        )
        return similarities @ projection
    if (bins := model.bins_) is not None:
        shares = (X.columns(bins.columns) - bins.low) / (bins.high - bins.low)
        X = shares.clip(0.0, 1.0)
    return (X - model.origin_).apply("MatMul", model.projection_)


def decision(model: Any, X: Value) -> Decision:
    raw = values(model, X)
    if isinstance(model, KernelRidgeClassifier | LocalKernelRidgeClassifier):
        logs = _log_probability(raw)
        raw = logs if len(model.classes_) > 2 else logs - _log_probability(raw.apply("Neg"))
    scores, margins = raw, class_columns(model, raw)
    codes = margins.argmax()
    if isinstance(model, KernelClassifier) and isinstance(scheme := model._scheme(), OneVsOne):
        machines, signs = duels_of(scheme.n_classes)
        duels = raw.columns(machines)
        is_first = (duels >= 0.0).as_double()
        votes, sums = (is_first * signs + (signs < 0) * 1.0).sum(2), (duels * signs).sum(2)
        ranked = votes + sums / ((abs(sums) + 1.0) * 3.0)
        codes = (ranked if model.break_ties else votes).argmax()
        scores = raw if model.decision_function_shape == "ovo" else ranked
        margins = (duels * signs).apply("ReduceMin", [2], keepdims=0)
    probabilities = None
    if isinstance(model, LogisticRegression):
        probabilities = margins.apply("Softmax", axis=1)
    elif hasattr(model, "predict_proba"):
        if len(model.classes_) > 2 and model.n_support_.any():
            margins = margins + np.where(model.n_support_ == 0, -1e300, 0.0)
        calibration = Calibration(model.probability_scale_, model.probability_offsets_)
        probabilities = calibrated(calibration, margins, codes, len(model.classes_))
    return Decision(codes, scores, probabilities)


def class_columns(model: Any, scores: Value) -> Value:
    """Return a column for each class, where two classes have had only the second's."""
    return scores.apply("Pad", [0, 1, 0, 0]) if len(model.classes_) == 2 else scores


def _log_probability(values: Value) -> Value:
    """Do as ridge's function of this name does. ONNX Runtime has no Softplus in float64."""
    bent = ((values + 1.0) * (BEND / 2)).apply("Max", LEAST_BENT)
    softplus = bent.apply("Max", 0.0) + (abs(bent).apply("Neg").apply("Exp") + 1.0).apply("Log")
    return (bent < _LOG_IS_LINEAR).where(bent, softplus.apply("Log")) - math.log(BEND)


def calibrated(calibration: Calibration, margins: Value, winners: Value, n_classes: int) -> Value:
    """Do as `Calibration.probabilities` does."""
    gaps = margins - margins.apply("ReduceMax", [1], keepdims=1)
    logits = gaps * float(calibration.scale)
    if calibration.offsets is not None:
        return (logits + calibration.offsets).apply("Softmax", axis=1)
    is_winner = winners.with_axis(1).apply("Equal", np.arange(n_classes))
    return is_winner.where(LEAD, logits).apply("Softmax", axis=1)


def labels_of(model: Any) -> Any:
    """Return the classes in a type that ONNX has. An outlier detector's are -1 and 1."""
    labels = np.array(np.asarray(getattr(model, "classes_", [-1, 1])).tolist())
    return labels.astype(np.int64) if labels.dtype.kind == "u" else labels


def _sums(kernel: Value, terms: Terms) -> Value:
    """Multiply each group of rows by its own weights. One-vs-one, each sum has two groups."""
    if len(terms.sums) == 1:
        return kernel @ terms.weights + terms.starts
    parts = []
    for first, end in zip(terms.offsets[:-1], terms.offsets[1:], strict=True):
        # A class with no vectors takes one that has no weight.
        own = np.arange(first, end) if end > first else np.zeros(1, np.int64)
        parts.append(kernel.columns(own) @ (terms.weights[own] * (end > first)))
    places = terms.sums.ravel().argsort(kind="stable").reshape(len(terms.starts), -1)
    return kernel.graph.hstack(parts).columns(places).sum(2) + terms.starts

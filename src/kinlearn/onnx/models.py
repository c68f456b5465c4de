"""The graph of each kind of model, from its rows to its answers."""

from dataclasses import dataclass
from functools import reduce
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
from kinlearn.onnx.formulas import kernel_values
from kinlearn.onnx.graph import Value
from kinlearn.svm.classifier import KernelClassifier
from kinlearn.svm.machine import KernelMachine
from kinlearn.svm.multiclass import OneVsOne, duels_of
from kinlearn.tuning.calibration import LEAD


@dataclass(frozen=True)
class Decision:
    """Each row's class by its number, its decision values, and its probabilities if any."""

    codes: Value
    scores: Value
    probabilities: Value | None


def values(model: Any, X: Value) -> Value:
    """Return f(x), with a column for each machine or target."""
    intercepts = np.atleast_1d(model.intercept_).astype(np.float64)
    if isinstance(model, KernelMachine) and not isinstance(model.kernel_, Linear):
        if not len(model.support_):
            return X.apply("MatMul", np.zeros((model.n_features_in_, 1))).apply("Add", intercepts)
        kernel = kernel_values(model._working_kernel(), model.support_vectors_, X)
        return _sums(kernel, model._terms())
    if hasattr(model, "landmarks_"):
        X, coef = kernel_values(model.kernel_, model.landmarks_, X), model.dual_coef_
    elif hasattr(model, "primal_coef_") and (monomials := Monomials.of(model.kernel_)):
        X, coef = _monomials(monomials, model.n_features_in_, X), model.primal_coef_.T
    elif hasattr(model, "X_fit_"):
        X, coef = kernel_values(model.kernel_, model.X_fit_, X), model.dual_coef_.T
    else:
        coef = as_dense(model.coef_)
    return X.apply("MatMul", np.atleast_2d(coef).T.astype(np.float64)).apply("Add", intercepts)


def _monomials(monomials: Monomials, n_columns: int, X: Value) -> Value:
    columns, factors = monomials.terms(n_columns)
    padded = X.apply("Pad", [0, 0, 0, 1], 1.0)
    return reduce(Value.__mul__, map(padded.columns, columns)) * factors


def features(model: LearnedMetric | Landmarks, X: Value) -> Value:
    if isinstance(model, Landmarks):
        similarities = kernel_values(model.kernel_, model.landmarks_, X)
        if (whitening := model.whitening_) is None:
            return similarities
        basis, projection = whitening.basis, np.zeros((model.landmarks_.shape[0],) * 2)
        projection[np.ix_(basis, basis)] = solve_triangular(
            whitening.cholesky.T, np.eye(len(basis))
        )
        return similarities @ projection
    if (bins := model.bins_) is not None:
        shares = (X.columns(bins.columns) - bins.low) / (bins.high - bins.low)
        X = shares.apply("Max", 0.0).apply("Min", 1.0)
    return (X - model.origin_) @ as_dense(model.projection_).astype(np.float64)


def decision(model: Any, X: Value) -> Decision:
    raw = scores = margins = values(model, X)
    if len(model.classes_) == 2:
        margins = raw * np.array([0.0, 1.0])
    codes = margins.argmax()
    if isinstance(model, KernelClassifier) and isinstance(scheme := model._scheme(), OneVsOne):
        machines, signs = duels_of(scheme.n_classes)
        duels = raw.columns(machines)
        is_first = duels.apply("GreaterOrEqual", 0.0).as_double()
        votes, sums = (is_first * signs + (signs < 0) * 1.0).sum(2), (duels * signs).sum(2)
        ranked = votes + sums / ((sums.apply("Abs") + 1.0) * 3.0)
        codes = (ranked if model.break_ties else votes).argmax()
        scores = raw if model.decision_function_shape == "ovo" else ranked
        margins = (duels * signs).apply("ReduceMin", [2], keepdims=0)
    probabilities = None
    if isinstance(model, LogisticRegression):
        probabilities = margins.apply("Softmax", axis=1)
    elif hasattr(model, "predict_proba"):
        probabilities = _calibrated(model, margins, codes)
    return Decision(codes, scores, probabilities)


def _calibrated(model: KernelClassifier, margins: Value, codes: Value) -> Value:
    """Do as `Calibration.probabilities` does."""
    if len(model.classes_) > 2 and model.n_support_.any():
        margins = margins + np.where(model.n_support_ == 0, -1e300, 0.0)
    gaps = margins - margins.apply("ReduceMax", [1], keepdims=1)
    logits = gaps * float(model.probability_scale_)
    if model.probability_offsets_ is not None:
        return (logits + model.probability_offsets_).apply("Softmax", axis=1)
    is_winner = codes.apply("Unsqueeze", [1]).apply("Equal", np.arange(len(model.classes_)))
    return is_winner.apply("Where", LEAD, logits).apply("Softmax", axis=1)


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
    return kernel.graph.node("Concat", *parts, axis=1).columns(places).sum(2) + terms.starts

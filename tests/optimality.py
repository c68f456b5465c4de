"""The optimality of a fitted kernel machine, recomputed from its public attributes alone."""

from itertools import combinations

import numpy as np
from scipy import sparse

from kinlearn import SVC, SVR, NuSVC, NuSVR


def gap(fitted, coef, target, lower, upper, epsilon=0.0):
    """Check that `coef` is feasible, and return the gap of its most violating pair."""
    assert (lower <= coef).all()
    assert (coef <= upper).all()
    score = target - fitted
    rise = np.where(coef >= 0, score - epsilon, score + epsilon)[coef < upper]
    fall = np.where(coef > 0, score - epsilon, score + epsilon)[coef > lower]
    return max(rise.max(initial=-np.inf) - fall.min(initial=np.inf), 0.0)


def violation(model, K, y=None, weights=None):
    """Return the largest gap over the model's machines, given the whole kernel matrix."""
    weights = np.ones(len(K)) if weights is None else weights
    dual = np.zeros((model.dual_coef_.shape[0], len(K)))
    dual[:, model.support_] = sparse.csr_array(model.dual_coef_).toarray()
    if isinstance(model, SVC):
        codes = model.classes_.searchsorted(y)
        bounds = model.C * (weights * model.class_weight_[codes])
        return max(
            _separation_gap(K, *machine, bounds) for machine in _machines(model, dual, codes)
        )
    if isinstance(model, NuSVC):
        codes = model.classes_.searchsorted(y)
        weights = weights * model.class_weight_[codes]
        return max(_nu_gap(K, *each, weights, model.nu) for each in _machines(model, dual, codes))
    if isinstance(model, NuSVR):
        return _tube_gap(K, dual[0], y, model.C * weights, model.nu)
    if isinstance(model, SVR):
        assert abs(dual.sum()) <= 1e-9 * np.abs(dual).sum()
        return gap(K @ dual[0], dual[0], y, -model.C * weights, model.C * weights, model.epsilon)
    assert np.isclose(dual.sum(), model.nu * weights.sum())
    return gap(K @ dual[0], dual[0], 0.0, 0.0, weights)


def _machines(model, dual, codes):
    """Yield each machine's coefficients and signs, which are 0 for the rows that it leaves out."""
    count = len(model.classes_)
    if count == 2:
        yield dual[0], 2.0 * codes - 1
    elif model.multi_class == "ovr":
        yield from ((dual[code], 2.0 * (codes == code) - 1) for code in range(count))
    else:
        for i, j in combinations(range(count), 2):
            yield (
                dual[j - 1] * (codes == i) + dual[i] * (codes == j),
                1.0 * (codes == i) - (codes == j),
            )


def _separation_gap(K, coef, signs, bounds):
    assert abs(coef.sum()) <= 1e-9 * np.abs(coef).sum()
    return gap(
        K @ coef, coef, signs, np.where(signs < 0, -bounds, 0), np.where(signs > 0, bounds, 0)
    )


def _nu_gap(K, coef, signs, weights, nu):
    """The coefficients are scaled, so their sum gives the bound. Each class has its own gap."""
    assert abs(coef.sum()) <= 1e-9 * np.abs(coef).sum()
    bounds = weights * np.abs(coef).sum() / (nu * weights[signs != 0].sum())
    assert (np.abs(coef) <= bounds * (1 + 1e-9)).all()
    sizes = np.where(np.abs(coef) > bounds * (1 - 1e-9), bounds, np.abs(coef))
    margins = signs * (K @ coef)
    return max(
        gap(margins[own], sizes[own], 0.0, 0.0, bounds[own]) for own in (signs > 0, signs < 0)
    )


def _tube_gap(K, coef, y, bounds, nu):
    """Some tube must make this an optimal SVR, and a tube with any width uses all of nu."""
    assert abs(coef.sum()) <= 1e-9 * np.abs(coef).sum()
    assert np.abs(coef).sum() <= nu * bounds.sum() * (1 + 1e-9)
    coef, errors = coef.clip(-bounds, bounds), y - K @ coef
    if np.abs(coef).sum() < nu * bounds.sum() * (1 - 1e-9):
        return gap(K @ coef, coef, y, -bounds, bounds) / 2
    return max(gap(-sign * errors, (sign * coef).clip(0), 0.0, 0.0, bounds) for sign in (1, -1))


def blobs(rows, width=4, classes=2, seed=0):
    """Return overlapping classes, in no order."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(rows) % classes
    return rng.normal(size=(rows, width)) + rng.normal(size=(classes, width))[y] * 2 / width**0.5, y

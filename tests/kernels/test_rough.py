import numpy as np
import pytest

from kinlearn import _core, kernels

ROUGH = [
    kernels.Linear(),
    kernels.Gaussian(),
    kernels.Gaussian(gamma=3.0),
    kernels.Polynomial(4, coef0=-1),
    kernels.Laplacian(),
    kernels.ExpChiSquare(),
]


@pytest.mark.parametrize("kernel", ROUGH, ids=repr)
@pytest.mark.parametrize("width", [1, 10, 200])
@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-6, 0), (1e6, 0), (1, 1e4)])
def test_float32_sums_stay_within_their_bound(kernel, width, scale, offset):
    rng = np.random.default_rng(width)
    X = rng.exponential(size=(60, width)) * scale + offset
    X[30:] = X[:30] * (1 + 1e-3 * rng.random((30, width)))
    kernel = kernel.resolved(X, np.ones(60))
    rough = kernel.rough_encoder(X)(X)
    # One sum for each row on its own, and one of them all.
    weights = np.concatenate([np.full(60, 0.3), rng.random(60)])
    matrix = np.vstack([np.diag(weights[:60]), weights[60:]])
    sums = np.empty((61, 60))
    offsets, ids = np.r_[:61, 120], np.tile(np.arange(60), 2)
    _core.shared_sums(rough.rows, offsets, ids, weights, rough.rows, sums, 1)

    promised = np.isfinite(rough.error).all()
    bound = np.outer(matrix @ rough.error, rough.error) if promised else np.inf
    assert promised or scale > 1 or offset > 0
    assert not (np.abs(sums - matrix @ kernel(X)) > bound).any()

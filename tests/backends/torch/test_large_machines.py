import numpy as np
import pytest
from optimality import blobs, violation

from kinlearn import SVC, SVR
from kinlearn.solvers.dual import bulk_move, growing_start


@pytest.mark.parametrize(("machine", "classes"), [(SVC, 2), (SVC, 3), (SVR, 3)])
def test_samples_and_the_move_to_bounds_run_on_a_device(machine, classes, device, monkeypatch):
    monkeypatch.setattr(growing_start, "_LEAST_VARIABLES", 500)
    monkeypatch.setattr(growing_start, "_LEAST_COARSE_VARIABLES", 500)
    monkeypatch.setattr(growing_start, "_FIRST_SAMPLE", 300)
    monkeypatch.setattr(bulk_move, "_LEAST_BAND", 100)
    moves, change = [], bulk_move._change
    monkeypatch.setattr(bulk_move, "_change", lambda *a: moves.append(change(*a)) or moves[-1])
    X, y = blobs(1500, 2, classes)
    X += np.random.default_rng(0).normal(size=X.shape)
    model = machine(device=device).fit(X, y)
    assert any(move.any() for move in moves)
    assert violation(model, model.kernel_(X), y) <= model.kkt_violation_ + 1e-9 <= 1e-3

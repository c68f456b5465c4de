"""Kernel machines through PyTorch end at the optimum, as float64 measures it on the CPU."""

import numpy as np
import pytest
import torch
from formulas import FORMULAS
from numpy.testing import assert_allclose
from optimality import blobs, violation
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from benchmarks.traffic import traffic_by_round, traffic_of
from kinlearn import SVC, SVR, NuSVC, NuSVR, OneClassSVM
from kinlearn.backends import backend_for
from kinlearn.backends.torch import device as devices
from kinlearn.backends.torch import gram
from kinlearn.data.ragged import RowLists
from kinlearn.kernels import Exponential, Gaussian, Linear, Polynomial

MACHINES = [
    SVC(C=10),
    SVC(multi_class="ovr"),
    SVR(C=3),
    OneClassSVM(nu=0.3),
    NuSVC(nu=0.4),
    NuSVR(),
]
every_machine = pytest.mark.parametrize("machine", MACHINES, ids=repr)


@pytest.fixture
def _small_working_sets(monkeypatch):
    monkeypatch.setattr(gram, "_WORKING_SIZE", 64)


def assert_optimal(model, X, y, weights=None):
    recomputed = violation(model, model._working_kernel()(X), y, weights)
    assert recomputed <= model.tol
    assert model.kkt_violation_ == pytest.approx(recomputed, abs=1e-8)


@every_machine
@pytest.mark.parametrize("name", sorted(set(FORMULAS) - {"sigma", "function", "sigmoid"}))
def test_with_every_kernel(machine, name, device):
    X, y = blobs(210, classes=3)
    X = np.abs(X) + y[:, None]
    model = clone(machine).set_params(kernel=FORMULAS[name][0], device=device).fit(X, y)
    assert_optimal(model, X, y)
    answer = (
        "predict" if hasattr(model, "epsilon") or isinstance(model, NuSVR) else "decision_function"
    )
    values = getattr(model, answer)(X)
    assert_allclose(values, getattr(model.set_params(device="cpu"), answer)(X), atol=1e-9)


@every_machine
@pytest.mark.parametrize("tol", [1e-3, 1e-7])
@pytest.mark.usefixtures("rounding", "_small_working_sets")
def test_through_working_sets_in_any_precision(machine, tol, device):
    X, y = blobs(450, 20, classes=3)
    weights = np.random.default_rng(0).integers(0, 3, 450).astype(float)
    model = clone(machine).set_params(tol=tol, device=device).fit(X + 1000, y, weights)
    assert_optimal(model, X + 1000, y, weights)


@pytest.mark.parametrize(
    "kernel",
    [Gaussian(), Linear(), Polynomial(coef0=1), Exponential(), 2 * Gaussian() * Linear()],
    ids=repr,
)
@pytest.mark.parametrize(("width", "scale"), [(1, 1), (30, 1), (300, 1), (30, 1e-5), (30, 1e3)])
@pytest.mark.usefixtures("rounding")
def test_sums_stay_within_their_bound(kernel, width, scale, device):
    random = np.random.default_rng(width)
    X, weights = random.exponential(size=(70, width)) * scale, random.random(70)
    kernel = kernel.resolved(X, np.ones(70))
    values = backend_for(1, device).gram(kernel.encoder(X)(X), 0).approximate
    every = values.lists(RowLists.single(np.arange(70)))
    for own in (weights, np.eye(70)[3]):
        sums = every.get(values.sums(every, every.put(own), every))
        assert (np.abs(sums - own @ kernel(X)) <= values.error * (own @ values.error)).all()


def test_a_sample_starts_a_large_problem(device):
    X, y = blobs(8200, 3)
    model, native = SVC(device=device).fit(X, y), SVC().fit(X, y)
    assert model.kkt_violation_ <= model.tol
    assert_allclose(model.decision_function(X[:200]), native.decision_function(X[:200]), atol=0.01)


def test_chunks_shrink_to_the_free_memory_and_rows_that_cannot_fit_are_refused(device, monkeypatch):
    X, y = blobs(300, 10)
    monkeypatch.setattr(devices.Device, "free_bytes", lambda self: 200_000)
    assert backend_for(1, device).device.chunk_values() < 2000
    assert_optimal(SVC(device=device).fit(X, y), X, y)
    with pytest.raises(MemoryError, match=r"3,000 x 10 values would need 0.00024 GB"):
        SVC(device=device).fit(*blobs(3000, 10))


def test_automatic_casting_changes_nothing(device):
    X, y = blobs(300, 10)
    with torch.autocast(device.removeprefix("torch:").partition(":")[0]):
        assert_optimal(SVC(device=device).fit(X, y), X, y)


@pytest.mark.usefixtures("_small_working_sets")
def test_time_limit_progress_and_interruption(device, capsys, monkeypatch):
    X, y = blobs(900)
    with pytest.warns(ConvergenceWarning, match="time"):
        assert SVC(device=device, time_limit=1e-9).fit(X, y).kkt_violation_ > 1e-3
    SVC(device=device, verbose=True).fit(X, y)
    assert "100%" in capsys.readouterr().err

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(devices, "products", interrupt)
    with pytest.raises(KeyboardInterrupt):
        (model := SVC(device=device)).fit(X, y)
    assert not hasattr(model, "dual_coef_")


@pytest.mark.usefixtures("_small_working_sets")
def test_the_traffic_of_a_round_does_not_grow_with_the_rows(device, monkeypatch):
    if device == "mps":
        pytest.skip("Scores are float64, so they stay on the CPU.")
    monkeypatch.setattr(devices.Device, "chunk_values", lambda self: 2**24)
    few, many = (
        traffic_by_round(lambda n=n: SVC(device=device).fit(*blobs(n))) for n in (600, 4800)
    )
    for name in few[0]:
        assert 0 < np.median([r[name] for r in many]) <= 1.1 * np.median([r[name] for r in few])


@pytest.mark.parametrize("room", [50, 3000, 2**20])
@pytest.mark.parametrize("precision", ["exact", "approximate"])
def test_a_batch_of_uneven_problems_is_summed_at_once(room, precision, device, monkeypatch):
    monkeypatch.setattr(devices.Device, "chunk_values", lambda self: room)
    random, X, kernel = np.random.default_rng(0), blobs(90, 3)[0], Gaussian(0.3)
    X[[5, 6, 70]] += 1e4 * (precision == "exact")
    values = getattr(backend_for(1, device).gram(kernel.encoder(X)(X), 0), precision)
    sources, targets = (
        RowLists.joined([RowLists.single(random.permutation(90)[:size]) for size in sizes])
        for sizes in ([0, 70, 1, 9, 30, 0], [4, 65, 90, 0, 8, 0])
    )
    weights, held = random.normal(size=len(sources.ids)), values.lists(sources)
    found = held.get(values.sums(held, held.put(weights), values.lists(targets)))
    is_paired = sources.owners()[:, None] == targets.owners()
    expected = weights @ (kernel(X)[np.ix_(sources.ids, targets.ids)] * is_paired)
    assert_allclose(found, expected, atol=1e-11 if precision == "exact" else 1e-4)


def test_many_classes_take_few_rounds_and_no_matrix_is_downloaded(device):
    X, y = blobs(3000, 8, classes=10)
    totals = traffic_of(lambda: SVC(device=device).fit(X, y))
    assert totals["Rounds"] <= 2
    assert totals["Bytes downloaded"] < 150 * 9 * len(X)

"""What only a GPU would show, under a stand-in that enforces placement, types and memory."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from device_estimators import TAKE_A_DEVICE, answers, quick_settings
from formulas import FORMULAS
from numpy.testing import assert_allclose
from optimality import blobs, violation

from kinlearn import SVC, SVR, KernelRidge, Landmarks, NearestNeighbors
from kinlearn.backends import backend_for
from kinlearn.backends.torch import device as devices
from kinlearn.backends.torch import gram
from kinlearn.kernels import Gaussian
from kinlearn.solvers.ridge import solve

only_cuda = pytest.mark.parametrize("stand_in", ["cuda"], indirect=True)
only_mps = pytest.mark.parametrize("stand_in", ["mps"], indirect=True)


def test_the_stand_in_is_strict(stand_in):
    placed = torch.zeros(2, device=stand_in.name)
    for other in (torch.from_numpy(np.zeros(2, "f4")), torch.zeros(2, device="cuda:7")):
        with pytest.raises(RuntimeError, match="was given tensors on"):
            placed + other
    with pytest.raises(TypeError):
        placed.numpy()
    with pytest.raises(TypeError, match="float64"):
        torch.zeros(2, device="mps").double()
    assert (placed + 1).cpu().numpy().tolist() == [1, 1]


@pytest.mark.parametrize("kind", TAKE_A_DEVICE)
def test_every_estimator(kind, stand_in, monkeypatch):
    monkeypatch.setattr(gram, "_WORKING_SIZE", 64)
    X, y = blobs(240, classes=3)
    settings = quick_settings(kind)
    model = kind(**settings, device=stand_in.name)
    model.fit(torch.tensor(X.astype("f4"), device=stand_in.name), y)
    expected = answers(kind(**settings).fit(X.astype("f4"), y), X[:30])
    assert_allclose(answers(model, X[:30]), expected, atol=1e-5)
    assert len(stand_in.places) == 1


@pytest.mark.parametrize("name", sorted(set(FORMULAS) - {"sigma", "function"}))
def test_every_kernel(name, stand_in):
    X, y = blobs(150)
    model = SVR(kernel=FORMULAS[name][0], device=stand_in.name).fit(X := np.abs(X), y)
    assert violation(model, model._working_kernel()(X), y, None) <= model.tol
    assert_allclose(model.predict(X), model.set_params(device="cpu").predict(X), atol=1e-9)


@only_mps
def test_what_mps_cannot_do_never_reaches_pytorch(stand_in, monkeypatch):
    monkeypatch.setattr(gram, "_WORKING_SIZE", 64)
    X, y = blobs(200)
    model = SVC(device="mps").fit(X, y)
    assert stand_in.product_shapes
    monkeypatch.setattr(devices.Device, "put", None)
    model.decision_function(X)
    for other in (KernelRidge(), Landmarks(), SVC(kernel="sigmoid"), SVC(kernel="laplacian")):
        answers(other.set_params(device="mps").fit(X, y), X)


@only_mps
def test_a_fit_multiplies_matrices_of_few_shapes(stand_in, monkeypatch):
    monkeypatch.setattr(gram, "_WORKING_SIZE", 128)
    for n_rows in (1500, 1700, 1900):
        SVC(C=10, device="mps").fit(*blobs(n_rows))
    assert 0 < len(stand_in.product_shapes) <= 12


@only_cuda
@pytest.mark.parametrize("kernel", ["laplacian", "exponential", "exp_chi_square", "intersection"])
def test_no_block_holds_a_value_for_each_column(kernel, stand_in):
    X = np.random.default_rng(0).random((300, 100))
    Landmarks(kernel, 300, device="cuda").fit_transform(X)
    assert stand_in.peak < 12 * 8 * 300**2


@only_cuda
def test_a_far_row_costs_only_itself(stand_in, monkeypatch):
    X, kernel, sizes, cdist = blobs(400)[0], Gaussian(0.2), [], torch.cdist
    X[[0, 9, 200]] += 1e7
    X[300] = 1e200

    def counted(a, b, **options):
        sizes.append(len(a) * len(b))
        return cdist(a, b, **options)

    monkeypatch.setattr(torch, "cdist", counted)
    found = backend_for(1, "cuda").hold(kernel.encoder(X)(X)).square()
    assert_allclose(found, kernel(X), atol=1e-11)
    assert sum(sizes) == 16


@pytest.mark.parametrize("model", [SVC(), KernelRidge(kernel="rbf"), NearestNeighbors()], ids=repr)
@pytest.mark.parametrize("stand_in", ["cuda", "mps"], indirect=True)
def test_wide_rows_are_copied_only_as_far_as_there_is_room(model, stand_in):
    X, y = blobs(280, 1500)
    stand_in.capacity = 3 * X.nbytes
    found = answers(model.set_params(device=stand_in.name).fit(X, y), X[:20])
    assert_allclose(found, answers(model.set_params(device="cpu"), X[:20]), atol=1e-9)


@pytest.mark.parametrize(
    ("model", "stand_in"),
    [(SVC(), "cuda"), (SVC(), "mps"), (KernelRidge(), "cuda"), (NearestNeighbors(), "cuda")],
    indirect=["stand_in"],
)
def test_a_lack_of_memory_at_any_step_is_a_memory_error(model, stand_in, monkeypatch):
    """Here the device claims to have room, as when another process then takes it."""
    monkeypatch.setattr(devices.Device, "free_bytes", lambda self: 2**30)
    monkeypatch.setattr(gram, "_WORKING_SIZE", 64)
    X, y = blobs(300, 2)
    for capacity in (0, *np.geomspace(2000, 60_000, 25)):
        stand_in.capacity = stand_in.used + capacity
        with pytest.raises(MemoryError, match="too little memory"):
            answers(model.set_params(device=stand_in.name).fit(X, y), X)


@only_cuda
@pytest.mark.parametrize("kind", [SVC, KernelRidge, NearestNeighbors])
def test_cuda_is_one_gpu_from_fit_to_predict_in_any_thread(kind, stand_in, monkeypatch):
    monkeypatch.setattr(solve, "DIRECT_UP_TO", 0)
    X, y = blobs(1100)
    for index in (1, 0):
        stand_in.current.index, stand_in.places = index, set()
        model = kind(device="cuda").fit(X, y)
        stand_in.current.index = 1 - index
        with ThreadPoolExecutor(1) as other:
            other.submit(answers, model, X[:9]).result()
            other.submit(kind(device="cuda").fit, X[:200], y[:200]).result()
        answers(model, X[:9])
        assert stand_in.places == {f"cuda:{index}"}


def test_a_torch_device_is_the_same_as_its_name(stand_in):
    X, y = blobs(200)
    named = torch.device(stand_in.name.replace("mps", "mps:0"))
    found = SVC(device=named).fit(X, y).predict(X)
    assert (found == SVC(device=torch.device("cpu")).fit(X, y).predict(X)).all()
    assert stand_in.places == {"cuda:0" if stand_in.name == "cuda" else stand_in.name}

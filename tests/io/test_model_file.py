"""What is saved comes back the same, and what cannot be saved is refused."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import kinlearn
from kinlearn import kernels
from kinlearn.io.model_file_tags import CLASSES


def public_classes(module):
    public = (getattr(module, name) for name in module.__all__)
    return [item for item in public if isinstance(item, type) and issubclass(item, BaseEstimator)]


@pytest.fixture
def reloaded(tmp_path):
    def save_and_load(model):
        kinlearn.save(model, tmp_path / "model.kin")
        return kinlearn.load(tmp_path / "model.kin")

    return save_and_load


def holding(value):
    carrier = kernels.Linear()
    carrier.value_ = value
    return carrier


def test_every_public_estimator_and_kernel_has_one_tag():
    public = {*public_classes(kinlearn), *public_classes(kernels)}
    assert public - set(CLASSES.values()) == {kernels.Kernel, kernels.Function}
    assert len(set(CLASSES.values())) == len(CLASSES)


@pytest.mark.parametrize(
    "value",
    [
        [None, True, -(2**70), 0.1, "\U0001f600\ud83d\ude00\0", {"type": "array"}],
        (float("inf"), float("-inf"), float("nan"), -0.0),
        {1: 2.0, "a": (1, [2]), (1, 2): None},
        [np.int8(3), np.float32(0.1), np.True_, np.datetime64("2020-01-02")],
        np.array([["a", "\U0001f600"], ["", "long"]]),
        np.array([["a", 1], [None, 2.5]], dtype=object),
        np.fromiter([[1], [2]], dtype=object),
        np.array([b"a", b"bc"]),
        np.empty((0, 3)),
        np.arange(12.0).reshape(3, 4)[::2, ::-1],
        np.ma.MaskedArray([1.0, 2.0], [True, False]),
        StratifiedKFold(3, shuffle=True, random_state=1),
        kernels.Gaussian(sigma=2) + 0.5 * kernels.ChiSquare() * kernels.Polynomial(2),
    ],
    ids=lambda value: type(value).__name__,
)
def test_values_come_back_the_same(value, reloaded):
    assert repr(reloaded(holding(value)).value_) == repr(value)


def test_arrays_keep_their_order_and_come_back_writable_and_native(reloaded):
    array = reloaded(holding(np.arange(6, dtype=">f8").reshape(2, 3).T)).value_
    assert_array_equal(array, [[0, 3], [1, 4], [2, 5]])
    assert array.dtype == np.float64
    assert array.flags.f_contiguous
    assert array.flags.writeable


@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.csr_matrix])
@pytest.mark.parametrize("dense", [np.eye(3, 5), np.zeros((2, 2)), np.zeros((0, 2))])
def test_sparse_matrices(kind, dense, reloaded):
    matrix = reloaded(holding(kind(dense))).value_
    assert type(matrix) is kind
    assert_array_equal(matrix.toarray(), dense)


def test_a_random_state_carries_on_where_it_was(reloaded):
    random = np.random.RandomState(0)
    random.normal()
    assert_array_equal(reloaded(holding(random)).value_.normal(size=3), random.normal(size=3))


def test_a_pipeline(reloaded):
    X = np.arange(12.0).reshape(4, 3) ** 2
    pipeline = make_pipeline(StandardScaler()).fit(X)
    assert_array_equal(reloaded(pipeline).transform(X), pipeline.transform(X))
    assert repr(reloaded(clone(pipeline))) == repr(pipeline)


def test_saving_twice_gives_the_same_bytes(tmp_path):
    for name in "ab":
        kinlearn.save(holding(np.arange(3)), tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


class Mine(kernels.Linear):
    pass


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (holding([1, lambda A, B: A @ B.T]), r"Linear.value_\[1\]: it is a Python function"),
        (2 * kernels.Function(np.inner), "Scaled.kernel: it is a Python function"),
        (Mine(), "the model: it is a Mine"),
        ("model.kin", "the model: it is a str"),
    ],
)
def test_a_refusal_names_the_part_and_leaves_the_old_file(model, cause, tmp_path):
    path = tmp_path / "model.kin"
    path.write_text("old")
    with pytest.raises(ValueError, match=cause):
        kinlearn.save(model, path)
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]

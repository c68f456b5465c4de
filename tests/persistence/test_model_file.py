"""What is saved comes back the same, and what cannot be saved is refused."""

import json
import subprocess
import sys
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.base import BaseEstimator, is_regressor
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import kinlearn
from kinlearn import kernels
from kinlearn.persistence.tags import CLASSES, tag_of


def public_classes(module):
    public = (getattr(module, name) for name in module.__all__)
    return [item for item in public if isinstance(item, type) and issubclass(item, BaseEstimator)]


ESTIMATORS = [kind for kind in public_classes(kinlearn) if hasattr(kind, "fit")]


@pytest.fixture
def reloaded(tmp_path):
    def save_and_load(model):
        kinlearn.save(model, save_and_load.path)
        return kinlearn.load(save_and_load.path)

    save_and_load.path = tmp_path / "model.kin"
    return save_and_load


def holding(value):
    carrier = kernels.Linear()
    carrier.value_ = value
    return carrier


def test_every_public_estimator_and_kernel_has_one_tag():
    public = {*public_classes(kinlearn), *public_classes(kernels)}
    assert {kind for kind in public if not tag_of(kind)} == {kernels.Kernel, kernels.Function}
    assert [tag_of(saved.resolve()) for saved in CLASSES.values()] == list(CLASSES)


def test_a_renamed_attribute_keeps_its_name_in_the_file(monkeypatch, tmp_path):
    kinlearn.save(holding(3), tmp_path / "before")
    renamed = replace(CLASSES["linear"], attributes={"value_": "amount_"})
    monkeypatch.setitem(CLASSES, "linear", renamed)
    loaded = kinlearn.load(tmp_path / "before")
    assert vars(loaded) == {"amount_": 3}
    kinlearn.save(loaded, tmp_path / "after")
    assert (tmp_path / "after").read_bytes() == (tmp_path / "before").read_bytes()


def test_a_plain_model_is_saved_and_loaded_without_the_code_for_tables(tmp_path):
    program = (
        "import sys, kinlearn; kinlearn.save(kinlearn.SVC().fit([[0], [1]], [0, 1]), sys.argv[1]); "
        "kinlearn.load(sys.argv[1]); print(*sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", program, tmp_path / "m"], text=True)
    unwanted = ("kinlearn.tables", "kinlearn.auto", "clevercsv", "openpyxl")
    assert "kinlearn.svm" in printed.split()
    assert [name for name in printed.split() if name.startswith(unwanted)] == []


def assert_fields_are_listed(path):
    """A fitted attribute that is new, or renamed, must be entered in the table of saved fields."""

    def check(node):
        if node.get("type") == "object" and CLASSES[node["tag"]].home.startswith("kinlearn"):
            unlisted = node["state"].keys() - CLASSES[node["tag"]].fitted.split()
            assert not unlisted, f"persistence/tags.py lacks {unlisted} of {node['tag']!r}"
        return node

    with zipfile.ZipFile(path) as archive:
        json.loads(archive.read("model.json"), object_hook=check)


def answers(model, X):
    methods = ["predict", "predict_proba", "decision_function", "transform", "kneighbors"]
    found = {name: getattr(model, name)(X) for name in methods if hasattr(model, name)}
    return {name: each.toarray() if sparse.issparse(each) else each for name, each in found.items()}


def assert_survives(model, X, queries, reloaded):
    y = np.arange(X.shape[0]) % 3
    model.fit(X, y / 2 if is_regressor(model) else np.array(["a", "b", "c"], dtype=object)[y])
    before = answers(model, queries)
    loaded = reloaded(model)
    assert before
    assert_fields_are_listed(reloaded.path)
    np.testing.assert_equal(answers(loaded, queries), before)
    assert repr(loaded) == repr(model)
    assert vars(loaded).keys() == vars(model).keys()


@pytest.mark.parametrize("kind", ESTIMATORS)
@pytest.mark.parametrize("form", [pd.DataFrame, sparse.csr_array])
def test_every_estimator_answers_exactly_as_before(kind, form, reloaded):
    X = np.random.default_rng(0).normal(size=(45, 3)) + np.arange(45)[:, None] % 3
    X = form(X, columns=list("uvw")) if form is pd.DataFrame else form(X)
    model = kind(radius=3) if "Radius" in kind.__name__ else kind()
    assert_survives(model, X[:30], X[30:], reloaded)


STRINGS = np.array([f"{'xyz'[i % 3] * 3}{i**3}\0" for i in range(30)], dtype=object)
POINTS = np.random.default_rng(0).random((30, 2))


@pytest.mark.parametrize(
    ("model", "X"),
    [
        (kinlearn.SVC(kernel=kernels.Spectrum() + 2 * kernels.WeightedDegree()), STRINGS),
        (kinlearn.SVC(probability=True, multi_class="ovr", class_weight={"a": 2}), POINTS),
        (kinlearn.SVC(kernel="precomputed"), POINTS @ POINTS.T),
        (kinlearn.SVR(epsilon=10), POINTS),
        (kinlearn.OneClassSVM(kernel="chi_square"), POINTS),
        (kinlearn.MutualNeighborsClassifier(metric=kernels.Subsequence()), STRINGS),
        (kinlearn.MutualNeighborsRegressor(kinlearn.DataSplit(refit=False)), POINTS),
        (kinlearn.MutualNeighborsRegressor(30, p=np.inf, metric="minkowski"), POINTS),
        (make_pipeline(StandardScaler(), kinlearn.SVC(kernel="linear")), POINTS),
    ],
    ids=lambda value: type(value).__name__,
)
def test_other_settings_answer_exactly_as_before(model, X, reloaded):
    assert_survives(model, X, X[::4], reloaded)


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_unfitted_estimators(kind, reloaded):
    assert vars(reloaded(kind())) == vars(kind())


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
        (kinlearn.SVC(kernel=lambda A, B: A @ B.T), "SVC.kernel: it is a Python function"),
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

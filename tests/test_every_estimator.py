"""What every public estimator promises, whatever its family."""

import copy
import multiprocessing
import warnings
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from optimality import blobs
from scipy import sparse
from sklearn.base import clone, is_classifier, is_regressor

import kinlearn

# These keep a search short, and make a draw of landmarks the same each time.
SETTINGS = {"cv": 2, "Cs": [1], "gammas": [0.1], "C": 1.0, "landmarks": 20, "random_state": 0}
ANSWERS = ("decision_function", "predict_proba", "predict", "transform", "kneighbors")


@pytest.fixture(
    params=[name for name in kinlearn.__all__ if hasattr(getattr(kinlearn, name), "fit")]
)
def model(request):
    model = getattr(kinlearn, request.param)()
    settings = SETTINGS | ({"gamma": 0.1, "n_neighbors": 5} if "Auto" in request.param else {})
    settings |= {"radius": 1e3} if "Radius" in request.param else {}
    return model.set_params(**{key: settings[key] for key in settings.keys() & model.get_params()})


def answers(model, X):
    method = next(name for name in ANSWERS if hasattr(model, name))
    found = getattr(model, method)(X)
    return found.toarray() if sparse.issparse(found) else found


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_inputs_are_left_alone_and_not_kept(model, form):
    rows, labels = blobs(60)
    X, y = form(rows), labels.astype(float)
    model.fit(X, y)
    # A copy answers, so that the model itself has derived nothing from the inputs yet.
    expected = answers(copy.deepcopy(model), X)
    assert_array_equal(sparse.csr_array(X).toarray(), rows)
    assert_array_equal(y, labels)
    X *= 0
    y *= 0
    assert_array_equal(answers(model, form(rows)), expected)


def test_the_layout_and_type_of_the_rows_do_not_matter(model):
    X, y = blobs(60)
    X = np.round(10 * X)
    expected = answers(clone(model).fit(X, y), X)
    strided = np.repeat(X, 2, axis=1)[:, ::2]
    strided.flags.writeable = False
    for rows in (np.asfortranarray(X, np.float32), X.astype(">i2"), strided, X.tolist()):
        assert_allclose(answers(clone(model).fit(rows, y), rows), expected, rtol=1e-12)


def test_one_row_of_one_column_is_learnt_or_refused(model):
    name = type(model).__name__
    if "n_neighbors" in model.get_params():
        model.set_params(n_neighbors=1)
    if is_classifier(model) and "Neighbors" not in name:
        with pytest.raises(ValueError, match="at least two classes"):
            model.fit([[2.0]], [7])
    elif name in ("SVRCV", "LocalOutlierFactor", "KNeighborsTransformer"):
        with (
            pytest.raises(ValueError, match=r"n_samples ?= ?1"),
            warnings.catch_warnings(action="ignore"),
        ):
            answers(model.fit([[2.0]], [7]), [[3.0]])
    elif name == "KernelRidge":
        assert_allclose(model.fit([[2.0]], [7]).predict([[2.0]]), 7 * 4 / (4 + 1))
    elif is_classifier(model) or is_regressor(model):
        assert_allclose(model.fit([[2.0]], [7]).predict([[2.0], [3.0]]), 7)
    else:
        assert np.isfinite(answers(model.fit([[2.0]], [7]), [[3.0]])).all()


def test_threads_share_a_model_from_its_first_answer_on(model):
    X, y = blobs(3000)
    expected = answers(copy.deepcopy(model.fit(X[:200], y[:200])), X)
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(answers, [model] * 8, [X] * 8):
            assert_allclose(found, expected, rtol=1e-12, atol=1e-12)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork here")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_fits_after_its_parent(model):
    X, y = blobs(600, width=20)
    expected = answers(model.fit(X, y), X)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: assert_allclose(answers(model.fit(X, y), X), expected, atol=1e-9),
    )
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0


@pytest.mark.parametrize("module", ["svm", "neighbors", "linear_model", "kernel_ridge"])
def test_each_name_that_scikit_learn_has_is_where_it_keeps_it(module):
    names = set(kinlearn.__all__) & set(import_module(f"sklearn.{module}").__dict__)
    assert names
    for name in names:
        assert getattr(import_module(f"kinlearn.{module}"), name) is getattr(kinlearn, name)

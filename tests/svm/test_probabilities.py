import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from optimality import blobs
from sklearn import svm
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_classification
from sklearn.metrics import log_loss

from kinlearn import SVC


def test_two_rows():
    model = SVC(probability=True).fit([[0], [1]], ["b", "a"])
    assert model.classes_.tolist() == ["a", "b"]
    assert model.predict_proba([[0], [1]]).argmax(axis=1).tolist() == [1, 0]


@pytest.mark.parametrize(("classes", "scheme"), [(2, "ovo"), (4, "ovo"), (4, "ovr")])
def test_probabilities_are_calibrated_and_change_nothing_else(classes, scheme):
    X, y = blobs(1500, classes=classes)
    X, y, queries, truth = X[:500], y[:500], X[500:], y[500:]
    model = SVC(probability=True, multi_class=scheme, random_state=0).fit(X, y)
    plain = SVC(multi_class=scheme).fit(X, y)
    probabilities = model.predict_proba(queries)

    assert_array_equal(model.decision_function(queries), plain.decision_function(queries))
    assert_array_equal(probabilities.argmax(axis=1), plain.predict(queries))
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_allclose(np.exp(model.predict_log_proba(queries)), probabilities)
    assert not hasattr(plain, "predict_proba")
    peer = CalibratedClassifierCV(svm.SVC(), ensemble=False).fit(X, y)
    assert log_loss(truth, probabilities) < 1.1 * log_loss(truth, peer.predict_proba(queries))


def test_memorised_noise_gives_no_confidence():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(300, 20)), rng.integers(0, 2, 300)
    model = SVC(C=100, probability=True, random_state=0).fit(X, y)
    assert model.score(X, y) == 1
    assert model.predict_proba(X).max() < 0.7


def test_one_stray_label_does_not_spoil_the_scale():
    X, y = blobs(1000, width=10)
    stray = np.r_[2, y[1:500]]
    losses = [
        log_loss(y[500:], model.predict_proba(X[500:]), labels=model.classes_)
        for labels in (y[:500], stray)
        for model in [SVC(C=100, gamma=0.3, probability=True, random_state=0).fit(X[:500], labels)]
    ]
    assert losses[1] < 1.15 * losses[0]


@pytest.mark.parametrize("shares", [[0.98, 0.02], [0.9, 0.08, 0.02]])
@pytest.mark.parametrize("class_weight", [None, "balanced"])
@pytest.mark.parametrize("C", [1e-3, 1, 100])
def test_a_rare_class_gets_its_frequency_whatever_the_class_weights(shares, class_weight, C):
    X, y = make_classification(
        4000, 8, n_informative=5, n_classes=len(shares), weights=shares, random_state=1
    )
    X, y, queries, truth = X[:1000], y[:1000], X[1000:], y[1000:]
    settings = {"C": C, "class_weight": class_weight}
    model = SVC(probability=True, random_state=0, **settings).fit(X, y)
    peer = CalibratedClassifierCV(svm.SVC(**settings), ensemble=False).fit(X, y)
    probabilities = model.predict_proba(queries)

    assert_allclose(probabilities.mean(axis=0), np.bincount(y) / len(y), atol=0.02)
    assert log_loss(truth, probabilities) < 1.1 * log_loss(truth, peer.predict_proba(queries))
    assert_array_equal(model.predict(queries), SVC(**settings).fit(X, y).predict(queries))


def test_sample_weights_count_as_frequencies():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400, 3)), np.arange(400) % 2
    model = SVC(probability=True, class_weight={1: 0.2}, random_state=0).fit(X, y, 1 + 3 * y)
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(0.8, abs=0.02)

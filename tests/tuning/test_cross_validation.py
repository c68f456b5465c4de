"""Every fast path against fitting each candidate on each fold alone."""

import pickle
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.datasets import make_classification
from sklearn.metrics import get_scorer
from sklearn.model_selection import ParameterGrid

import kinlearn as kl
from kinlearn.auto import ScaledClassifier, ScaledRegressor
from kinlearn.auto.view import View
from kinlearn.search.index import NeighborIndex
from kinlearn.stopping import Deadline, Stop
from kinlearn.tuning.answers import class_scores
from kinlearn.tuning.cross_validation import Candidate, CrossValidation, fit_candidates
from kinlearn.tuning.folds import make_folds
from kinlearn.tuning.jobs import Jobs
from kinlearn.tuning.scoring import Scorer

pytestmark = pytest.mark.filterwarnings("error")

X, y = make_classification(90, 3, n_informative=3, n_redundant=0, n_classes=3, random_state=0)
X = X.round()  # Rows repeat and distances tie.
FOLDS = make_folds(3, X, y, y, None, np.random.RandomState(0))
CS = {"C": [8.0, 0.5, 2.0]}
KS = {"n_neighbors": [9, 1, 4, 60], "weights": ["uniform", "distance"]}


def results(candidates, scoring=None, rows=X, deadline=None, **more):
    jobs = Jobs(CrossValidation(rows, y, FOLDS, Scorer(scoring), **more))
    found = dict(fit_candidates(jobs, candidates, deadline or Deadline()))
    return [found[candidate] for candidate in candidates], jobs.shared


@pytest.mark.parametrize("as_function", [False, True])
@pytest.mark.parametrize(
    ("estimator", "grid", "scoring"),
    [
        (kl.SVC(tol=1e-8), CS | {"gamma": [0.1, 1]}, "f1_macro"),
        (kl.SVR(tol=1e-8, gamma=0.2), CS, "neg_mean_absolute_error"),
        (kl.LogisticRegression(), CS, "balanced_accuracy"),
        (kl.KNeighborsClassifier(), KS, "accuracy"),
        (kl.MutualNeighborsClassifier(), KS, "roc_auc_ovr"),
        (kl.MutualNeighborsRegressor(), KS, "r2"),
    ],
)
def test_scores_and_answers_are_those_of_lone_fits(estimator, grid, scoring, as_function):
    rows, scorer = sparse.csr_array(X) if as_function else X, get_scorer(scoring)
    candidates = [Candidate(estimator, params) for params in ParameterGrid(grid)]
    found, data = results(candidates, scorer if as_function else scoring, rows)
    for candidate, result in zip(candidates, map(data.scored, found), strict=True):
        for fold, score, answers in zip(FOLDS, result.scores, result.answers, strict=True):
            model = candidate.build().fit(rows[fold.train], y[fold.train])
            assert score == pytest.approx(scorer(model, rows[fold.test], y[fold.test]), abs=1e-5)
            assert_allclose(answers.predicted, model.predict(rows[fold.test]), atol=1e-5)
            if is_classifier(model):
                assert_allclose(answers.scores, class_scores(model, rows[fold.test]), atol=1e-5)


@pytest.mark.parametrize(
    ("estimator", "grid"), [(kl.SVR(tol=1e-8), CS), (kl.MutualNeighborsClassifier(), KS)]
)
def test_answers_in_a_view_are_those_of_a_scaled_model(estimator, grid):
    kind = ScaledClassifier if is_classifier(estimator) else ScaledRegressor
    views = [View.learn(kind(None), Deadline(), X[f.train], y[f.train] - 1, None) for f in FOLDS]
    steps = [[view.prepared] for view in views]
    candidates = [Candidate(estimator, at, "scaled", FOLDS, steps) for at in ParameterGrid(grid)]
    for candidate, result in zip(candidates, results(candidates)[0], strict=True):
        for fold, answers in zip(FOLDS, result.answers, strict=True):
            model = kind(candidate.build()).fit(X[fold.train], y[fold.train] - 1)
            assert_allclose(answers.predicted - 1, model.predict(X[fold.test]), atol=1e-5)
            if is_classifier(model):
                anchors = model.decision_function(X[fold.train])
                assert_allclose(answers.anchors, anchors, atol=1e-5)


def test_every_k_shares_the_searches_and_the_preprocessing_of_a_fold(monkeypatch):
    searches, samples, search = [], [], NeighborIndex.neighborhoods
    monkeypatch.setattr(
        NeighborIndex, "neighborhoods", lambda *a, **k: searches.append(1) or search(*a, **k)
    )
    estimator = kl.MutualNeighborsClassifier()
    view = "plain", FOLDS, [[lambda sample: samples.append(1) or sample]] * 3
    candidates = [Candidate(estimator, params, *view) for params in ParameterGrid(KS)]
    results([*candidates, Candidate(kl.LinearSVC(), {}, *view)])
    assert (len(searches), len(samples)) == (2 * len(FOLDS), len(FOLDS))


def test_weights_reach_an_estimator_that_has_no_fast_path():
    weights, (fold, *_) = 1.0 + 9 * (y == 0), FOLDS
    (result,), _ = results([Candidate(kl.LinearSVC(), {})], weights=weights)
    model = kl.LinearSVC().fit(X[fold.train], y[fold.train], weights[fold.train])
    assert_allclose(result.answers[0].scores, model.decision_function(X[fold.test]))


def test_a_result_tells_a_short_fit_from_a_refusal_and_from_lateness():
    candidates = [Candidate(kl.SVC(max_iter=1), {"C": 1.0}), Candidate(kl.SVC(), {"C": -1.0})]
    (short, refused), _ = results(candidates)
    assert (short.stop, len(short.answers)) == (Stop.MAX_ITER, 3)
    assert isinstance(refused.error, ValueError)
    late, _ = results(candidates, deadline=Deadline(0))
    assert not any(result.answers or result.error for result in late)


def test_a_type_error_is_a_fault_and_not_a_result():
    (result,), data = results([Candidate(kl.SVC(), {})], scoring=lambda model: 1)
    with pytest.raises(TypeError):
        data.scored(result)


def test_a_deadline_keeps_its_time_on_a_machine_with_another_clock(monkeypatch):
    sent, clock = pickle.dumps([Deadline.after(1000), Deadline()]), time.perf_counter
    monkeypatch.setattr(time, "perf_counter", lambda: clock() + 1e6)
    soon, never = pickle.loads(sent)
    assert soon.seconds_left() == pytest.approx(1000, abs=200)
    assert never == Deadline()


def test_threads_that_want_one_fold_preprocess_it_once():
    calls = []

    def slow(sample):
        calls.append(time.sleep(0.05))
        return sample

    data = CrossValidation(X, y, FOLDS, Scorer(None))
    candidate = Candidate(kl.SVC(), {}, "slow", FOLDS, [[slow]])
    with ThreadPoolExecutor(4) as threads:
        samples = list(threads.map(lambda _: data.sample(candidate, 0), range(4)))
    assert len(calls) == 1
    assert all(sample is samples[0] for sample in samples)

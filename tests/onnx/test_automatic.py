"""The graph of an automatic model gives that model's answers, from raw columns."""

import json
from pathlib import Path

import numpy as np
import onnx
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from onnxruntime import InferenceSession, SessionOptions
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.tree import DecisionTreeRegressor

import kinlearn as kl
from benchmarks.export import inputs_for, run_apart
from kinlearn.auto import ScaledRegressor
from kinlearn.onnx import export, graph

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SAVED = Path(__file__).parents[1] / "persistence"


def orders(n_rows, seed=0):
    """Return a table with every kind of column but text, and a positive target."""
    random = np.random.default_rng(seed)
    hours = random.integers(0, 800 * 24, n_rows)
    frame = pd.DataFrame(
        {
            "size": random.uniform(1, 9, n_rows),
            "colour": random.choice(["red", "Green", "blue"], n_rows),
            "when": pd.Timestamp("2021-01-01") + pd.to_timedelta(hours, "h"),
            "age": random.integers(18, 80, n_rows).astype(float),
            "shop": [f"s{code}" for code in random.integers(0, 30, n_rows)],
            "claim": random.normal(size=n_rows),
        }
    )
    signal = np.sin(frame["size"]) + (frame.colour == "red") + np.sin(hours / 24 * 2 * np.pi)
    signal += frame.shop.str.len() / 2 + frame.age / 50 + random.normal(size=n_rows) / 10
    frame.loc[::17, ["age", "colour"]] = None
    frame.loc[::23, "when"] = pd.NaT
    frame.loc[:2, "claim"] = [4e3, -7e4, 2e5]
    return frame, np.exp(signal.to_numpy())


def awkward_orders():
    frame = pd.concat([orders(240)[0][:20], orders(80, seed=1)[0]], ignore_index=True)
    frame.loc[20:27, "size"] = [np.nan, -999, 9999.9, 99, 40, -1e9, np.inf, 1e200]
    frame.loc[30:33, "age"] = [-9, 99, 999, np.float32(9999.9)]
    frame.loc[40:45, "colour"] = ["mauve", "RED", "green", "NA", "?", ""]
    frame.loc[50:52, "shop"] = [None, "S3", "N/A"]
    frame.loc[60:61, "when"] = pd.to_datetime(["1931-05-06 07:08:09", "2093-01-01 00:00:00"])
    return frame


def outputs(model, rows):
    exported = export(model)
    onnx.checker.check_model(exported, full_check=True)
    return InferenceSession(exported.SerializeToString()).run(None, inputs_for(exported, rows))


def assert_agrees(model, rows, found=None):
    found = found or outputs(model, rows)
    if isinstance(model, kl.AutoClassifier):
        assert_array_equal(found[0], model.predict(rows))
        assert_allclose(found[1], model.predict_proba(rows), atol=1e-7, rtol=0)
    else:
        assert_allclose(found[0], model.predict(rows).reshape(len(rows), -1), atol=1e-7, rtol=1e-9)


def classes(y, count):
    return np.array(["low", "mid", "höch"])[(count * y.argsort().argsort()) // len(y)]


@pytest.fixture(scope="module")
def churn():
    frame, y = orders(240)
    return kl.AutoClassifier(families=["logistic"], cv=2).fit(frame, classes(y, 2))


@pytest.mark.parametrize("n_classes", [0, 2, 3])
@pytest.mark.parametrize("family", ["linear", "ridge", "svm", "landmarks"])
def test_every_family_on_every_kind_of_column(family, n_classes):
    frame, y = orders(240)
    model = kl.AutoClassifier() if n_classes else kl.AutoRegressor(log=family != "svm")
    fixed = {"svm": {"C": 3, "gamma": 0.1}, "landmarks": {"C": 3, "gamma": 0.1}}.get(family, {})
    model.set_params(families=[family], cv=2, **fixed)
    assert_agrees(model.fit(frame, classes(y, n_classes) if n_classes else y), awkward_orders())


@pytest.mark.parametrize("n_classes", [0, 3])
def test_a_compact_model_stays_small(n_classes):
    frame, y = orders(240)
    model = kl.AutoClassifier() if n_classes else kl.AutoRegressor()
    model.set_params(families=["ridge"], cv=2, compact=True)
    assert_agrees(model.fit(frame, classes(y, n_classes) if n_classes else y), awkward_orders())
    kept = model.best_estimator_.estimator_.landmarks_
    assert kept.itemsize < 8
    assert kept.tobytes() in export(model).SerializeToString()


def test_scores_that_are_mixed():
    frame, y = orders(120)
    model = kl.AutoClassifier(families=["linear"], cv=2).fit(frame, classes(y, 3))
    mixing = np.random.default_rng(0).normal(size=(3, 3))
    model.best_estimator_ = model.best_estimator_.having(mixing=mixing, class_weights=np.ones(3))
    assert_agrees(model, awkward_orders())


def test_the_inputs_and_outputs(churn):
    session = InferenceSession(export(churn).SerializeToString())
    assert [(one.name, one.type, one.shape) for one in session.get_inputs()] == [
        (name, "tensor(string)" if name in ("colour", "shop") else "tensor(double)", ["rows"])
        for name in ("size", "colour", "when", "age", "shop", "claim")
    ]
    assert [(one.name, one.shape) for one in session.get_outputs()] == [
        ("label", ["rows"]),
        ("probabilities", ["rows", 2]),
    ]


@pytest.mark.parametrize("n_rows", [0, 1, 2, 97])
def test_any_batch_in_blocks_of_any_size(churn, n_rows, monkeypatch):
    rows = awkward_orders()
    whole = outputs(churn, rows)[1]
    monkeypatch.setattr(graph, "_VALUES_AT_ONCE", 500)
    assert_allclose(outputs(churn, rows[:n_rows])[1], whole[:n_rows], atol=1e-12)


def test_no_temporary_grows_with_the_batch(tmp_path):
    X = np.random.default_rng(0).normal(size=(20_000, 2))
    model = kl.AutoRegressor(families=[("exact", kl.KernelRidge(kernel="rbf"))], cv=2)
    options = SessionOptions()
    options.enable_profiling, options.profile_file_prefix = True, str(tmp_path / "profile")
    exported = export(model.fit(X[:200], X[:200, 0]))
    session = InferenceSession(exported.SerializeToString(), options)
    session.run(None, {"X": X})
    events = json.loads(Path(session.end_profiling()).read_text())
    largest = max(int(event.get("args", {}).get("output_size", 0)) for event in events)
    assert X.nbytes <= largest < 8 * 200 * len(X) / 10


def test_without_kinlearn():
    frame, y = orders(120)
    model = kl.AutoRegressor(families=["linear"], cv=2).fit(frame, y)
    assert_agrees(model, frame, run_apart(export(model), frame)[0])


def test_a_threshold_and_class_weights_move_the_labels(churn):
    (frame, y), rows = orders(240), awkward_orders()
    usual = churn.predict(rows)
    for options in ({"threshold": 0.1}, {"class_weight": {"low": 9}}):
        model = kl.AutoClassifier(families=["logistic"], cv=2, **options).fit(frame, classes(y, 2))
        assert (model.predict(rows) != usual).any()
        assert_agrees(model, rows)


@pytest.mark.parametrize("labels", [[3, 7], [False, True], [0.0, 2.0], np.uint8([1, 2])])
def test_labels_keep_their_type(labels):
    X = np.random.default_rng(0).normal(size=(40, 2))
    model = kl.AutoClassifier(families=["logistic"], cv=2)
    assert_agrees(model.fit(X, np.array(labels)[1 * (X[:, 0] > 0)]), X)


def test_a_class_of_no_weight_keeps_its_column():
    X, y = np.random.default_rng(0).normal(size=(60, 2)), np.arange(60) % 3
    model = kl.AutoClassifier(families=["logistic"], cv=2)
    assert_agrees(model.fit(X + y[:, None], y, sample_weight=1.0 * (y != 1)), X)


def test_a_trend_and_the_corrections_of_a_cap():
    frame, y = orders(240)
    frame["when"], y = pd.date_range("2022-01-01", periods=240), y + np.arange(240)
    model = kl.AutoRegressor(families=["linear"], cv=2).fit(frame, y)
    recipe = {"kinds": model.kinds_, "metric": kl.LearnedMetric(max_iter=3), "time": "when"}
    inner = ScaledRegressor(kl.KernelRidge(), trend=True, cap=(0, 200), shift=-40.0, **recipe)
    model.best_estimator_ = inner.fit(frame, y)
    assert inner.view_.trend.slope > 0.5
    assert model.predict(awkward_orders()).min() == inner.view_.target.limits[0]
    assert_agrees(model, awkward_orders())


def test_placeholder_dates_are_gaps(churn):
    rows = awkward_orders()[:3].assign(when=["0001-01-01", "9999-12-31", None])
    exported = export(churn)
    days = np.array(["0001-01-01", "9999-12-31", "NaT"], "datetime64[D]") - np.datetime64(0, "D")
    inputs = inputs_for(exported, rows.assign(when=None)) | {"when": days / np.timedelta64(1, "D")}
    assert_agrees(churn, rows, InferenceSession(exported.SerializeToString()).run(None, inputs))


def test_an_unseen_value_of_many_gets_one_answer_whatever_its_spelling(churn):
    rows = pd.concat([awkward_orders()[:1]] * 3).assign(shop=["s31", "elsewhere", "s3"])
    first, second, known = outputs(churn, rows)[1][:, 1]
    assert first == pytest.approx(second, abs=1e-12)
    assert abs(first - known) > 1e-3


def test_categories_of_numbers_and_flags_and_a_column_named_as_an_output():
    codes = np.arange(60) % 3
    frame = pd.DataFrame(
        {"variable": pd.Categorical(codes), "new": np.where(codes, "true", "false")}
    )
    model = kl.AutoRegressor(families=["linear"], cv=2).fit(frame, codes + np.arange(60) / 99)
    assert [output.name for output in export(model).graph.output] == ["variable_"]
    assert_agrees(model, pd.DataFrame({"variable": ["1", "2.0", "7"], "new": ["True", "0", "x"]}))


@pytest.mark.parametrize("form", ["plain", "gaps", "sparse", "histogram", "two targets"])
def test_arrays(form):
    X = np.random.default_rng(0).uniform(size=(90, 4))
    X[:, 1], y = 5, X[:, :2] if form == "two targets" else X[:, 0] + X[:, 2] ** 2
    y, queries = y.copy(), 30 * X[:20] - 9
    if form != "sparse":
        queries[:2, 0] = np.nan, -999
    if form == "gaps":
        X[::9, 2] = np.nan
    model = kl.AutoRegressor(families=["linear"], cv=2)
    if form == "histogram":
        model.set_params(families=["svm"], kernel="intersection", C=1)
    assert_agrees(model.fit(sparse.csr_array(X) if form == "sparse" else X, y), queries)


@pytest.mark.parametrize(
    "name",
    [
        *("1/auto", "1/auto_classifier", "1/table", "1/table_libsvm"),
        *("2/auto_classifier", "2/auto_regressor", "2/auto_ridge_classifier", "2/table_libsvm"),
    ],
)
def test_a_model_from_an_older_file(name):
    path = SAVED / f"version_{name}.kin"
    queries = json.loads(path.with_name("answers.json").read_text())[path.stem]["queries"]
    rows = pd.DataFrame(queries) if isinstance(queries, dict) else np.array(queries)
    assert_agrees(kl.load(path), rows)


@pytest.mark.parametrize(
    ("name", "message"), [("wild", "wild values.*Train it again"), ("table_every_kind", "'note'")]
)
def test_what_only_an_older_file_has_is_refused(name, message):
    with pytest.raises(ValueError, match=message):
        export(kl.load(SAVED / "version_2" / f"{name}.kin"))


def test_what_cannot_be_exported_is_refused_by_name(monkeypatch):
    X, y = np.random.default_rng(0).normal(size=(60, 2)), np.arange(60.0)
    notes = [f"parcel {n} came late and was left at door {n % 7} of the house" for n in range(60)]
    letters = ["".join("acgt"[(n >> k) % 4] for k in range(6)) for n in range(60)]
    refusals = {
        "reads 'note' as text.*--drop": ({}, pd.DataFrame({"size": X[:, 0], "note": notes})),
        "KNeighborsRegressor.*families=": ({"families": ["knn"]}, X),
        "DecisionTreeRegressor": ({"families": [("tree", DecisionTreeRegressor())]}, X),
        "strings.*from Python": ({"families": ["svm"], "kernel": "spectrum", "C": 1}, letters),
        "refit=True": ({"refit": False}, X),
    }
    for message, (options, rows) in refusals.items():
        model = kl.AutoRegressor(cv=2, families=["linear"]).set_params(**options).fit(rows, y)
        with pytest.raises(ValueError, match=message):
            export(model)
    with pytest.raises(ValueError, match=r"not a SVR.*to_onnx"):
        export(kl.SVR().fit(X, y))
    with pytest.raises(NotFittedError):
        export(kl.AutoRegressor())
    monkeypatch.setattr(graph, "_MOST_BYTES", 100)
    with pytest.raises(ValueError, match="2 GB"):
        export(kl.AutoRegressor(cv=2, families=["linear"]).fit(X, y))


def test_the_effect_of_a_recurring_day_is_exported():
    frame, y = orders(240)
    frame["when"] = frame.when.iloc[np.arange(240) % 30].to_numpy()
    model = kl.AutoRegressor(families=["linear"], cv=2).fit(frame, y, time=None)
    assert "when_effect" in model.best_estimator_.schema.features.feature_names
    assert_agrees(model, awkward_orders())

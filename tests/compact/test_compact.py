"""A compact model is small, nearly as good as the default, and holds no training row."""

import io
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import make_friedman1
from sklearn.neighbors import KNeighborsRegressor

import kinlearn
from kinlearn.cli.main import main
from kinlearn.compact import centres, vocabulary
from kinlearn.compact.parts import smaller_intervals
from kinlearn.compact.ridge import CompactRidge
from kinlearn.conformal.intervals import Intervals
from kinlearn.streaming import fitting

pytestmark = pytest.mark.filterwarnings("ignore::kinlearn.DataWarning")


def arrays_in(path):
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if name.endswith(".npy")]
        return [np.load(io.BytesIO(archive.read(name))) for name in names]


def rows_held(model, X, path):
    """Count the training rows that the file has, as given, encoded, scaled or mapped."""
    kinlearn.save(model, path)
    view, encoded = model.best_estimator_.view_, model.best_estimator_.encoded(X)
    held = np.zeros(len(encoded), bool)
    for rows in (encoded, view.scaler.transform(encoded), view.mapped(encoded)):
        for array in arrays_in(path):
            if array.ndim == 2 and array.shape[1] == rows.shape[1] and len(array):
                differences = np.abs(rows[:, None] - array.astype(float)).max(axis=2)
                held |= differences.min(axis=1) < 2e-3 * rows.std()
    return held.sum()


@pytest.fixture(scope="module")
def friedman():
    return make_friedman1(900, 6, noise=1.5, random_state=0)


@pytest.fixture(scope="module")
def models(friedman):
    X, y = friedman
    options = {"families": ["linear", "ridge"], "cv": 2}
    return [
        kinlearn.AutoRegressor(compact=c, **options).fit(X[:400], y[:400]) for c in (False, True)
    ]


def test_the_file_holds_no_training_row(friedman, models, tmp_path):
    X, path = friedman[0][:400], tmp_path / "model.kin"
    assert [rows_held(model, X, path) for model in models] == [400, 0]
    assert not any(400 in array.shape and array.dtype.kind == "i" for array in arrays_in(path))
    np.testing.assert_array_equal(kinlearn.load(path).predict(X), models[1].predict(X))
    with pytest.raises(ValueError, match="compact model keeps no training rows"):
        models[1].similar_rows(X[:1])


def test_it_is_nearly_as_good_and_has_intervals_and_reasons(friedman, models):
    X, y = (part[400:] for part in friedman)
    usual, compact = (np.sqrt(np.mean((model.predict(X) - y) ** 2)) for model in models)
    assert models[1].best_family_ == "ridge"
    assert compact < 1.03 * usual
    low, high = models[1].predict_interval(X).T
    assert 0.85 < np.mean((low <= y) & (y <= high)) < 0.97
    reasons = models[1].explain(X[:2])
    totals = reasons.base_values + reasons.values.sum(axis=1)
    np.testing.assert_allclose(totals, models[1].predict(X[:2]))


def test_columns_that_rise_together_leave_no_row_among_the_quantiles(tmp_path):
    X = np.sort(np.random.default_rng(0).normal(size=(40, 8)), axis=0)
    model = kinlearn.AutoRegressor(compact=True, families=["linear"]).fit(X, X.sum(axis=1))
    assert rows_held(model, X, tmp_path / "model.kin") == 0


def test_every_centre_is_the_mean_of_three_or_more_rows():
    residuals = np.random.default_rng(0).normal(size=(50, 4))
    for own in (residuals, residuals[:, :1], residuals[:4]):
        shares = centres.telling_means(np.eye(len(own)), own, len(own) // 3)
        assert shares.max() <= 1 / 3
        np.testing.assert_allclose(shares.sum(axis=1), 1)


@pytest.mark.parametrize(("offset", "dtype"), [(0, np.float16), (1e5, np.float32), (1e9, float)])
def test_centres_keep_the_digits_that_tell_rows_apart(offset, dtype):
    X = np.random.default_rng(0).normal(size=(300, 2))
    model = CompactRidge(0.01).fit(X + offset, np.sin(X[:, 0]))
    assert model.landmarks_.dtype == dtype
    assert model.score(X + offset, np.sin(X[:, 0])) > 0.98


def test_many_wide_rows_fit_in_a_megabyte(tmp_path):
    X = np.random.default_rng(0).normal(size=(2400, 700))
    model = kinlearn.AutoRegressor(compact=True, families=["ridge"], cv=2, gamma=1e-3)
    kinlearn.save(model.fit(X, X[:, 0]), tmp_path / "model.kin")
    assert 500_000 < (tmp_path / "model.kin").stat().st_size <= 1_000_000


def test_fewer_levels_make_no_interval_narrower():
    random = np.random.default_rng(0)
    rows, estimates, errors = random.normal(size=(3000, 1)), *random.normal(size=(2, 3000))
    full = Intervals.learn(rows, estimates, errors, np.ones(3000), np.arange(3000))
    for coverage in (0.1, 0.5, 0.9, 0.99):
        before, after = (
            one.half_widths(rows, estimates, coverage) for one in (full, smaller_intervals(full))
        )
        assert (before <= after).all()
        assert (after < 1.05 * before).all()


@pytest.mark.parametrize("form", ["strings", "lone", "beside"])
def test_no_text_is_kept(form, tmp_path):
    texts = [f"Zebedee {n} says that it was {['fine', 'broken'][n % 2]} today" for n in range(60)]
    X = pd.DataFrame({"note": texts, "weight": np.random.default_rng(0).random(60)})
    X = {"strings": texts, "lone": X[["note"]], "beside": X}[form]
    model = kinlearn.AutoClassifier(compact=True, cv=2, C=1).fit(X, y := np.arange(60) % 2)
    assert model.score(X, y) == 1
    kinlearn.save(model, tmp_path / "model.kin")
    for content in ((tmp_path / "model.kin").read_bytes().lower(), pickle.dumps(model).lower()):
        assert not any("ebedee".encode(code) in content for code in ("utf-8", "utf-32-le"))


def test_a_family_that_keeps_rows_is_refused_by_name(friedman):
    X, y = (part[:60] for part in friedman)
    for family in ("svm", "landmarks", "mutual", "knn", ("own", KNeighborsRegressor())):
        with pytest.raises(ValueError, match="it may keep training rows, so it cannot be compact"):
            kinlearn.AutoRegressor(compact=True, families=[family]).fit(X, y)
    wide = sparse.random_array((60, 500), density=0.01, rng=0, format="csr")
    assert kinlearn.AutoRegressor(compact=True, C=1).fit(wide, y).best_family_ == "linear"


def test_a_streamed_model_is_small_too(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(fitting, "MOST_BYTES", 8_000)
    X, y = make_friedman1(1500, 6, random_state=0)
    pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv("old.csv", index=False)
    assert main(["train", "old.csv", "--target=y", "--compact", "--stream", "--gamma=0.1"]) == 0
    assert kinlearn.load("old.kin").best_estimator_.estimator_.landmarks_.nbytes <= 8_000
    assert main(["info", "old.kin"]) == 0
    assert "fitted on 1,500 rows" in capsys.readouterr().out


def test_the_commands(friedman, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    X, y = (part[:60] for part in friedman)
    pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv("old.csv", index=False)
    for command in ("train old.csv --target y --compact --model ridge --gamma 0.1", "info old.kin"):
        assert main(command.split()) == 0
        said = capsys.readouterr().out
        assert "This model is compact, and keeps no training row." in said
        assert "Fitted on all 60 rows" in said or "fitted on 60 rows" in said
    assert main(["predict", "old.kin", "old.csv", "--explain"]) == 1
    assert "Ask it for reasons instead" in capsys.readouterr().err


@pytest.mark.parametrize("n_towns", [3, 40])
def test_a_category_of_one_or_two_rows_is_forgotten(n_towns, tmp_path):
    towns = ["Zebedee", "Zebedee", "Ermintrude", *(f"town{n % n_towns}" for n in range(300))]
    X = pd.DataFrame({"town": pd.Categorical(towns), "size": np.random.default_rng(0).random(303)})
    y = X.town.cat.codes % 2 + X["size"]
    options = {"families": ["linear"], "C": 10, "log": False}
    usual, compact = (kinlearn.AutoRegressor(compact=c, **options).fit(X, y) for c in (False, True))
    np.testing.assert_allclose(compact.predict(X)[3:], usual.predict(X)[3:])
    for model, is_held in ((usual, True), (compact, False)):
        kinlearn.save(model, tmp_path / "model.kin")
        content = (tmp_path / "model.kin").read_bytes()
        assert [name in content for name in (b"Zebedee", b"Ermintrude")] == [is_held] * 2


@pytest.mark.parametrize("as_given", [pd.Categorical, lambda names: [f"Dr A {n}" for n in names]])
def test_a_name_does_not_give_its_target_away(as_given, tmp_path):
    """Each name has letters of its own, and all but the last two have three rows."""
    random = np.random.default_rng(0)
    codes = np.append(np.arange(120).repeat(3), [120, 121])
    names = [chr(0x4E00 + code) * 4 for code in codes]
    X = pd.DataFrame({"who": as_given(names), "size": random.random(len(codes))})
    y = np.append(random.normal(size=120), [3, -3])[codes] + X["size"]
    options = {"families": ["linear"], "C": 10, "cv": 2, "log": False}
    usual, compact = (kinlearn.AutoRegressor(compact=c, **options).fit(X, y) for c in (False, True))
    kinlearn.save(compact, tmp_path / "model.kin")
    compact, last = kinlearn.load(tmp_path / "model.kin"), X[-2:].assign(size=0.5)
    assert np.ptp(usual.predict(last)) > 1
    assert np.ptp(compact.predict(last)) < 1e-9
    np.testing.assert_allclose(compact.predict(X[:-2]), usual.predict(X[:-2]), atol=1e-5)


def test_a_lone_text_forgets_its_rare_words(tmp_path):
    texts = [f"{chr(0x4E00 + n)} says it is {['fine', 'broken'][n % 2]}" for n in range(60)]
    y = np.arange(60) % 2 + np.eye(60)[0] * 2
    options = {"families": ["linear"], "C": 10, "cv": 2}
    usual = kinlearn.AutoRegressor(**options).fit(texts, y)
    compact = kinlearn.AutoRegressor(compact=True, **options).fit(texts, y)
    kinlearn.save(compact, tmp_path / "model.kin")
    first, second, third = kinlearn.load(tmp_path / "model.kin").predict(texts[:3])
    assert np.ptp(usual.predict(texts[:3:2])) > 1
    assert first == pytest.approx(third)
    assert second - first > 0.5


def tickets(n_rows, n_topics):
    """Each has two of its topic's three words, and ten of a thousand others."""
    random, topics = np.random.default_rng(0), np.arange(n_rows) % n_topics
    words = np.array(["".join(word) for word in random.choice(list("abcdefghijklmnop"), (1300, 7))])
    own = 1000 + 3 * topics[:, None] + random.integers(3, size=(n_rows, 2))
    places = np.hstack([own, random.integers(1000, size=(n_rows, 10))])
    return pd.DataFrame({"note": [" ".join(row) for row in words[places]]}), topics


def test_a_text_of_many_classes_fits_in_a_megabyte(tmp_path):
    X, y = tickets(2400, 80)
    model = kinlearn.AutoClassifier(compact=True, cv=2).fit(X[:1600], y[:1600])
    kinlearn.save(model, tmp_path / "model.kin")
    assert 800_000 < (tmp_path / "model.kin").stat().st_size <= 1_000_000
    loaded = kinlearn.load(tmp_path / "model.kin")
    np.testing.assert_array_equal(loaded.predict_proba(X[1600:]), model.predict_proba(X[1600:]))
    assert loaded.score(X[1600:], y[1600:]) > 0.97


def test_a_text_beside_other_columns_keeps_the_terms_that_have_room(tmp_path, monkeypatch):
    monkeypatch.setattr(vocabulary, "MOST_BYTES", 120_000)
    X, topics = tickets(900, 4)
    X["size"] = np.random.default_rng(1).random(900)
    y, options = topics + X["size"], {"families": ["linear"], "C": 1, "cv": 2, "log": False}
    model = kinlearn.AutoRegressor(compact=True, **options).fit(X[:600], y[:600])
    kinlearn.save(model, tmp_path / "model.kin")
    assert 120_000 < (tmp_path / "model.kin").stat().st_size < 150_000
    assert kinlearn.load(tmp_path / "model.kin").score(X[600:], y[600:]) > 0.9

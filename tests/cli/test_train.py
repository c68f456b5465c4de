import json
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_svmlight_file

import kinlearn
from kinlearn.auto import FAMILIES
from kinlearn.auto.race import Race
from kinlearn.cli import choices, train
from kinlearn.evaluation import held_out
from kinlearn.kernels.names import NAMED

QUICK = "--model=logistic", "--C=10"


def test_it_says_what_it_read_and_scores_beside_the_baseline(kin, fruit_csv):
    run = kin("train", fruit_csv, "--target", "KIND", *QUICK)
    assert "Read 60 rows and 5 columns" in run.out
    assert "Target 'kind': classification" in run.out
    assert "Left out as identifiers: 'id'" in run.out
    assert "60 rows, held out in 5 folds" in run.out
    assert run.figure("Held-out accuracy") == 1
    assert run.figure("Baseline") == 0.6
    assert len(kinlearn.load("fruit.kin").lines_) == 60


@pytest.mark.parametrize(
    ("family", "target"),
    [(family, "kind") for family in ("auto", *FAMILIES)]
    + [(family, "grams") for family in FAMILIES if family != "logistic"],
)
@pytest.mark.usefixtures("one_fold")
def test_a_saved_model_predicts_exactly_what_it_did(
    kin, fruit, fruit_csv, monkeypatch, family, target
):
    unsaved = []
    monkeypatch.setattr(
        train, "save", lambda *given: (unsaved.append(given[0]), kinlearn.save(*given))
    )
    run = kin("train", fruit_csv, "--target", target, "--model", family)
    assert run.figure("Held-out") > 0.9
    expected, loaded = unsaved[0].predict(fruit), kinlearn.load("fruit.kin")
    np.testing.assert_array_equal(loaded.predict(fruit), expected)
    assert kin("predict", "fruit.kin", fruit_csv).out.split()[1:] == list(map(str, expected))
    if target == "kind":
        np.testing.assert_array_equal(loaded.predict_proba(fruit), unsaved[0].predict_proba(fruit))


@pytest.mark.parametrize("twins", ["identical", "grouped"])
def test_twins_do_not_inflate_the_score(kin, twins):
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"x": random.random(100), "who": range(100), "y": random.random(100) < 0.5})
    rows = pd.concat([rows] * 3)
    options = ["--drop=who"]
    if twins == "grouped":
        rows["x"] += 1e-9 * random.random(300)
        options = ["--group=who"]
    rows.to_csv("noise.csv", index=False)
    run = kin("train", "noise.csv", "--target=y", "--model=knn", "--neighbors=1", *options)
    assert run.figure("Held-out") < 0.7


def test_the_standard_error_counts_twins_once(kin, monkeypatch):
    monkeypatch.setattr(held_out, "RESAMPLES", 100)
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"x": random.random(100), "y": random.random(100) < 0.5})
    pd.concat([rows] * 4).to_csv("noise.csv", index=False)
    run = kin("train", "noise.csv", "--target=y", "--model=knn", "--neighbors=1")
    error = float(run.out.split("+/- ")[1].split()[0])
    assert error == pytest.approx(np.sqrt(0.5 * 0.5 / 100), rel=0.25)


def test_a_table_of_few_different_rows_is_scored_on_repeats(kin):
    Path("xor.csv").write_text("a,b,y\n" + "0,0,no\n0,1,yes\n1,0,yes\n1,1,no\n" * 10)
    run = kin("train", "xor.csv", "--target=y", "--model=knn", "--neighbors=1")
    assert "Repeated rows" not in run.out
    assert run.figure("Held-out") == 1


@pytest.mark.usefixtures("one_fold")
def test_held_out_rows_reach_neither_the_encoders_nor_the_search(kin, fruit_csv, monkeypatch):
    parts, scored, fit, ask = [], [], held_out.fit_auto, held_out.answers_of
    monkeypatch.setattr(held_out, "fit_auto", lambda *given: parts.append(given[1]) or fit(*given))
    monkeypatch.setattr(held_out, "answers_of", lambda *given: scored.append(given) or ask(*given))
    kin("train", fruit_csv, "--target=kind", *QUICK)
    (part,), ((model, _, _, rows, *_),) = parts, scored
    assert sorted([*part.positions, *rows]) == list(range(60))
    assert model.schema.features.encoders[0].median == np.median(part.X.columns["Width"].values)


@pytest.mark.filterwarnings("ignore::kinlearn.DataWarning")
@pytest.mark.usefixtures("one_fold")
@pytest.mark.parametrize("target", ["sex", "body_mass_g"])
def test_the_command_and_python_fit_the_same_model(kin, target):
    birds = pd.read_csv(Path(__file__).parents[2] / "examples/penguins.csv")
    birds = pd.concat([birds[::2], birds[:40]]).dropna(subset=target)
    birds.to_csv("birds.csv", index=False)
    kin("train", "birds.csv", "--target", target)
    trained, y = kinlearn.load("birds.kin"), birds.pop(target)
    fitted = (kinlearn.AutoClassifier if target == "sex" else kinlearn.AutoRegressor)().fit(
        birds, y
    )
    assert type(trained) is type(fitted)
    assert repr(trained.leaderboard_) == repr(fitted.leaderboard_)
    more = "predict_proba" if target == "sex" else "predict_interval"
    for method in ("predict", more):
        np.testing.assert_array_equal(
            getattr(trained, method)(birds), getattr(fitted, method)(birds)
        )
    assert hasattr(trained, "predict_proba") == (target == "sex")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (
            "--model=svm --C=3 --sigma=2 --multi-class=ovr",
            {"C": 3, "gamma": 1 / 8, "multi_class": "ovr"},
        ),
        ("--model=svm --kernel=intersection --C=1", {"kernel": "intersection"}),
        ("--neighbors=4", {"n_neighbors": 4}),
        ("--model=linear --class-weight=plum=3", {"class_weight": {"plum": 3, "Äpfel": 1}}),
    ],
)
@pytest.mark.usefixtures("one_fold")
def test_options_reach_the_estimator(kin, fruit_csv, options, expected):
    kin("train", fruit_csv, "--target=5", *options.split())
    assert (
        kinlearn.load("fruit.kin").best_estimator_.estimator_.get_params().items()
        >= expected.items()
    )


@pytest.mark.usefixtures("one_fold")
def test_another_scorer_and_a_time_limit(kin, fruit_csv):
    run = kin("train", fruit_csv, "--target=kind", "--scoring=roc_auc", "--time-limit=60", *QUICK)
    assert (run.figure("Held-out roc_auc"), run.figure("Baseline")) == (1, 0.5)


def test_a_model_of_some_rows_explains_with_their_lines(kin, fruit, fruit_csv, monkeypatch):
    monkeypatch.setattr(Race, "affordable_rows", lambda *_: 20)
    run = kin("train", fruit_csv, "--target=grams", "--model=knn", "--neighbors=1")
    assert "only 20 of the 60 rows" in run.out
    answers = pd.read_csv(StringIO(kin("predict", "fruit.kin", fruit_csv, "--explain").out))
    voters = [np.array(str(lines).split(), int) - 2 for lines in answers.training_lines]
    shift = kinlearn.load("fruit.kin").best_estimator_.shift
    expected = [fruit.grams[own].mean() + shift for own in voters]
    assert list(answers.prediction) == pytest.approx(expected)


@pytest.mark.parametrize(("family", "beside"), [("svm", False), ("linear", False), ("svm", True)])
@pytest.mark.usefixtures("one_fold")
def test_text_is_used_alone_or_beside_numbers(kin, family, beside):
    random = np.random.default_rng(0)
    words = ["we", "shall", "meet", "at", "the", "gate", "by", "noon"]
    labels = ["prize", "lunch"] * 40
    texts = [
        " ".join([*random.choice(words, random.integers(2, 5)), word, word]) for word in labels
    ]
    rows = pd.DataFrame({"y": labels, "t": texts, **({"x": random.random(80)} if beside else {})})
    rows.to_csv("notes.tsv", sep="\t", index=False, header=False)
    assert kin("train", "notes.tsv", "--target=1", "--model", family, "--C=10").figure("Held") > 0.9
    if not beside:
        Path("new.txt").write_text("a prize, a prize\nlunch, then lunch\n")
        assert kin("predict", "notes.kin", "new.txt").out.split() == [
            "prediction",
            "prize",
            "lunch",
        ]
        assert kinlearn.load("notes.kin").predict(["prize prize"]).tolist() == ["prize"]


@pytest.mark.usefixtures("one_fold")
def test_libsvm_needs_no_option_and_takes_narrower_and_wider_files(kin):
    Path("rows").write_text("".join(f"+1 1:{n + 30} 90000000:1\n-1 1:{n} 3:1\n" for n in range(20)))
    kin("train", "rows", *QUICK)
    Path("narrow").write_text("1 1:99\n-1 3:1\n")
    Path("wide").write_text("1:99 2:5 99999999:7\n")
    assert kin("predict", "rows.kin", "narrow").out.split() == ["prediction", "+1", "-1"]
    wide = kin("predict", "rows.kin", "wide")
    assert wide.out.split() == ["prediction", "+1"]
    assert "ignored: 2" in wide.err
    assert json.loads(kin("evaluate", "rows.kin", "narrow", "--json").out)["accuracy"] == 1
    assert kinlearn.load("rows.kin").predict(load_svmlight_file("narrow")[0]).tolist() == [1, -1]


def test_rows_with_no_target_are_counted(kin, fruit):
    fruit.assign(kind=fruit.kind.mask(fruit.id > 57)).to_csv("gaps.csv", index=False)
    run = kin("train", "gaps.csv", "--target=kind", *QUICK)
    assert (
        "Rows with no target, left out (--missing sets what counts as a gap): 3 (first on line 59)"
        in run.out
    )


def test_a_label_in_another_case_is_the_same_class(kin, fruit):
    fruit.assign(kind=fruit.kind.mask(fruit.id == 1, "PLUM")).to_csv("typed.csv", index=False)
    assert "read 'PLUM' as 'plum'" in kin("train", "typed.csv", "--target=kind", *QUICK).out
    assert "3 classes" in kin("train", "typed.csv", "--target=kind", "--match-case", *QUICK).out


@pytest.mark.usefixtures("one_fold")
def test_the_log_scale_is_an_option_of_a_regression(kin, fruit_csv):
    assert "log target" in kin("train", fruit_csv, "--target=grams", "--model=linear", "--log").out
    kin("train", fruit_csv, "--target=kind", "--no-log", "-o=kind.kin", fails="for a regression")


def test_the_names_in_the_help_are_the_library_s():
    assert set(choices.KERNELS) == set(NAMED) - {"precomputed"}


def test_twins_are_found_however_they_are_spelt(kin, one_fold):
    rows = [f"{n},1970-01-02,true,{n % 2}\n{n}.0,2 Jan 1970,TRUE,{n % 2}\n" for n in range(40)]
    Path("twins.csv").write_text("x,day,flag,y\n" + "".join(rows))
    assert "in every split: 40." in kin("train", "twins.csv", "--target=y", "--model=knn").out


@pytest.mark.parametrize(
    ("option", "advice"), [("--column=grams=category", "--task"), ("--model=logistic", "linear")]
)
def test_an_option_that_does_not_suit_the_target_is_refused(kin, fruit_csv, option, advice):
    kin("train", fruit_csv, "--target=grams", option, fails=advice)

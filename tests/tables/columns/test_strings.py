import numpy as np
import pandas as pd
import pytest

from kinlearn import TableEncoder
from kinlearn.tables.columns.directions import TEXT_WEIGHT

N = 600
EVERY = np.arange(N)


def codes(numbers):
    names = np.random.default_rng(1).permutation(10 * N)
    return pd.DataFrame({"code": pd.Categorical([f"k{names[number]}" for number in numbers])})


def strongest_correlation(features, y):
    varied = features[:, features.std(axis=0) > 0]
    return np.abs(np.corrcoef(y, varied.T)[0, 1:]).max()


def test_a_category_of_many_values_becomes_a_few_features():
    X, y = codes(EVERY % 150), np.random.default_rng(0).normal(size=150)[EVERY % 150]
    encoder = TableEncoder(supervised=True)
    out_of_fold, names = encoder.fit_transform(X, y), encoder.get_feature_names_out().tolist()
    assert names[16:] == ["code_mean", "code_frequency"]
    assert np.corrcoef(out_of_fold[:, 16], y)[0, 1] > 0.98
    assert np.corrcoef(encoder.transform(X)[:, 16], y)[0, 1] > 0.999


def test_by_default_the_target_is_ignored():
    X = codes(EVERY % 250).assign(note=[f"parcel {n} was late" for n in EVERY])
    encoder = TableEncoder()
    features = encoder.fit_transform(X, np.sin(EVERY))
    np.testing.assert_array_equal(features, TableEncoder().fit(X).transform(X))
    assert encoder.get_feature_names_out()[200] == "code_frequency"


def test_a_supervised_encoder_needs_a_target():
    with pytest.raises(ValueError, match="requires y"):
        TableEncoder(supervised=True).fit(codes(EVERY % 50))


@pytest.mark.parametrize("relation", ["none", "copies", "groups"])
def test_random_codes_say_nothing_of_a_row_s_own_target(relation):
    units = EVERY if relation == "none" else EVERY // 2
    random = np.random.default_rng(0)
    X, y = codes(units).assign(x=random.normal(size=N)[units]), random.normal(size=N)[units]
    groups = None
    if relation == "groups":
        y, groups = y + 0.1 * random.normal(size=N), units
    encoder = TableEncoder(supervised=True)
    assert strongest_correlation(encoder.fit_transform(X, y, groups=groups), y) < 0.17
    assert strongest_correlation(encoder.transform(X), y) < 0.17
    if relation == "groups":
        assert strongest_correlation(encoder.fit_transform(X, y), y) > 0.5


def test_in_time_a_row_learns_only_from_earlier_ones():
    y = np.random.default_rng(0).normal(size=N // 2)[EVERY % (N // 2)]
    X = codes(EVERY % (N // 2)).assign(x=np.sin(EVERY))
    features = TableEncoder(supervised=True).fit_transform(X, y, time=EVERY)
    assert strongest_correlation(features[: N // 2, 16:], y[: N // 2]) < 0.2
    assert strongest_correlation(features[N // 2 :], y[N // 2 :]) > 0.95


def test_an_unseen_value_is_encoded_by_its_spelling():
    trades = [
        "nurse",
        "clerk",
        "driver",
        "welder",
        "baker",
        "pilot",
        "judge",
        "tailor",
        "miner",
        "chemist",
    ]
    ranks = {"junior": 0, "deputy": 1, "senior": 2, "chief": 3}
    titles = [f"{rank} {trade}" for rank in ranks for trade in trades] * 5
    y = [ranks[title.split()[0]] + 0.5 for title in titles]
    encoder = TableEncoder(supervised=True).fit(pd.DataFrame({"title": titles}), y)
    new = pd.DataFrame({"title": ["Junior Sailor", "Деловод", "CHIEF sailor"]})
    with pytest.warns(UserWarning, match="Unseen categories"):
        low, unknown, high = encoder.transform(new)[:, 16]
    assert low < -0.3
    assert unknown == 0
    assert high > 0.3


def test_text_beside_a_number_neither_drowns_it_nor_is_drowned():
    random = np.random.default_rng(0)
    texts = [" ".join(random.choice(["red", "fox", "runs", "home"], 9)) for _ in range(50)]
    X = pd.DataFrame({"x": np.append(random.normal(size=49) * 1e6, 1e15), "t": texts})
    features = TableEncoder().fit_transform(X)
    assert 0.1 < features[:49, 0].var() < 1.5
    assert features[:, 1:].var(axis=0).sum() == pytest.approx(TEXT_WEIGHT, rel=1e-4)


@pytest.mark.parametrize("supervised", [False, True])
def test_a_text_is_encoded_alike_whatever_comes_with_it_and_in_any_case(supervised):
    texts = ["a red fox", "", "ab", "runs home", "Straße  frei"]
    encoder = TableEncoder({"t": "text"}, supervised=supervised)
    encoder.fit(pd.DataFrame({"t": texts}), np.sin(EVERY[:5]))
    alone = [encoder.transform([{"t": text.upper()}])[0] for text in texts]
    np.testing.assert_array_equal(encoder.transform(pd.DataFrame({"t": texts})), alone)


@pytest.mark.parametrize("kind", ["category", "text", "date"])
def test_a_value_that_belongs_to_one_group_is_encoded_as_it_was_in_training(kind):
    groups = EVERY % 60
    X = codes(groups).astype(str)
    if kind == "date":
        X["code"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(groups, "D")
    encoder = TableEncoder({"code": kind}, supervised=True)
    y = np.random.default_rng(0).normal(size=60)[groups]
    trained_on = encoder.fit_transform(X, y, groups=groups)
    np.testing.assert_allclose(encoder.transform(X), trained_on, atol=1e-4)

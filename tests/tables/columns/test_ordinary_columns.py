"""Columns as real tables hold them, each with its right kind and its right values."""

import uuid
import warnings
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from kinlearn import DataWarning, TableEncoder

N = 90
RANDOM = np.random.default_rng(3)
NOISE = RANDOM.normal(size=N)
DAYS = pd.date_range("2023-03-01", periods=N)
SYLLABLES = [a + b for a in "bdgklmnprstv" for b in "aeiou"]


def beside_noise(name, values):
    return pd.DataFrame({name: values, "noise": NOISE})


def kind(name, values):
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        return TableEncoder().fit(beside_noise(name, values)).kinds_.get(name)


def phrases(words, length):
    return [" ".join(RANDOM.choice(words, length)) for _ in range(N)]


def made_up_words(n):
    return ["".join(RANDOM.choice(SYLLABLES, 3)).title() for _ in range(n)]


@pytest.mark.parametrize(
    "name",
    ["cost_email", "hours_on_phone", "id_attempts", "votes_no", "index", "door_key", "len_name"],
)
@pytest.mark.parametrize("top", [300, 10**4, 10**9])
def test_a_measurement_is_kept_whatever_its_name(name, top):
    assert kind(name, RANDOM.integers(top, size=N)) == "number"


def test_numbers_that_repeat_by_chance_are_no_identifiers():
    assert kind("time_to_id", RANDOM.integers(150, size=N)) == "number"


@pytest.mark.parametrize("name", ["id", "orderId", "invoice_no", "id_cliente", "Unnamed: 0"])
def test_serial_numbers_are_left_out_with_a_warning(name):
    serials = 1000 + RANDOM.permutation(N)
    serials[1] = serials[0]
    with pytest.warns(DataWarning, match=f"Left out as identifiers: '{name}'") as caught:
        assert list(TableEncoder().fit(beside_noise(name, serials)).kinds_) == ["noise"]
    assert "--" not in str(caught[0].message)


@pytest.mark.parametrize("name", ["dish_name", "email", "Name", "search_key"])
def test_words_are_kept_if_they_recur_or_run_on(name):
    assert kind(name, phrases(made_up_words(14), 2)) == "text"
    assert kind(name, phrases(made_up_words(5000), 9)) == "text"
    assert kind(name, phrases(made_up_words(5000), 2)) is None


def test_addresses_are_identifiers():
    addresses = [
        f"{word * (1 + n % 3)}@mail.example.org" for n, word in enumerate(made_up_words(N))
    ]
    assert kind("email", addresses) is None


@pytest.mark.parametrize(
    ("values", "remark"),
    [
        (["north", "North", "south"] * 30, "read 'north' as 'North'"),
        ([f"06/{day}/{60 + day}" for day in range(13, 28)] * 6, "Two-digit years"),
        (["<0.5", *NOISE[1:].round(2).astype(str)], "Bounds"),
        ([7] * N, "the same in every row"),
    ],
)
def test_what_changes_the_model_is_a_warning(values, remark):
    with pytest.warns(DataWarning, match=remark):
        TableEncoder().fit(beside_noise("v", values))


@pytest.mark.parametrize("restyle", [str.upper, str.title, lambda text: text.replace(" ", "  \n")])
@pytest.mark.parametrize(
    "texts", [phrases(["the", "Straße", "was", "wet", "I"], 6), made_up_words(N)]
)
def test_the_case_of_prose_does_not_count(texts, restyle):
    encoder = TableEncoder().fit(frame := pd.DataFrame({"t": texts}))
    assert_array_equal(encoder.transform(frame.map(restyle)), encoder.transform(frame))


def test_the_case_of_prose_with_no_spaces_does_not_count():
    frame = pd.DataFrame({"t": [f"这个iPhone很好用{word}" for word in made_up_words(N)]})
    encoder = TableEncoder({"t": "text"}).fit(frame)
    assert_array_equal(encoder.transform(frame.map(str.upper)), encoder.transform(frame))


def test_the_case_of_a_formula_counts():
    frame = pd.DataFrame({"t": ["".join(RANDOM.choice(list("CcNnO"), 12)) for _ in range(N)]})
    encoder = TableEncoder().fit(frame)
    assert not np.allclose(encoder.transform(frame.map(str.upper)), encoder.transform(frame))


@pytest.mark.parametrize(
    "flags",
    [
        [True, False],
        pd.array([True, False], "boolean"),
        pd.array([True, False], "bool[pyarrow]"),
        pd.Categorical([True, False]),
        ["TRUE", "false"],
        ["Yes", "No"],
        [True, 0],
        [1.0, 0.0],
    ],
)
@pytest.mark.parametrize("trained", [[1, 0], [1.0, 0.0]])
@pytest.mark.filterwarnings("error")
def test_a_flag_is_the_same_in_any_type(trained, flags):
    encoder = TableEncoder().fit(pd.DataFrame({"f": trained * 5}))
    assert_array_equal(encoder.transform(pd.DataFrame({"f": flags})), encoder.transform([[1], [0]]))


def test_two_words_in_place_of_a_flag_are_refused():
    encoder = TableEncoder().fit(pd.DataFrame({"f": [1, 0] * 5}))
    with pytest.raises(ValueError, match="'on' in column 'f', row 0, is not a number"):
        encoder.transform(pd.DataFrame({"f": ["on", "off"] * 5}))


@pytest.mark.parametrize("zone", ["Europe/Paris", "Pacific/Auckland", "America/St_Johns"])
@pytest.mark.parametrize("step", ["D", "7h"])
@pytest.mark.filterwarnings("error")
def test_the_calendar_is_that_of_the_local_clock(zone, step):
    local = pd.DataFrame({"t": pd.date_range("2023-02-01", periods=300, freq=step, tz=zone)})
    naive = local.assign(t=local.t.dt.tz_localize(None))
    expected = TableEncoder().fit_transform(naive)
    forms = [local, naive, local.astype(str), local.to_dict("records"), pl.from_pandas(local)]
    for trained in forms:
        encoder = TableEncoder().fit(trained)
        for asked in forms:
            assert_allclose(encoder.transform(asked), expected, atol=1e-9)


def test_a_time_in_utc_is_put_on_the_clock_of_training():
    local = pd.DataFrame({"t": DAYS.tz_localize("Asia/Seoul")})
    in_utc = local.assign(t=local.t.dt.tz_convert("UTC"))
    sent = in_utc.assign(t=in_utc.t.dt.strftime("%Y-%m-%dT%H:%M:%SZ"))
    for trained in (local, local.to_dict("records"), in_utc, sent):
        encoder = TableEncoder().fit(trained)
        for asked in (local, in_utc, sent):
            assert_allclose(encoder.transform(asked), encoder.transform(trained), atol=1e-9)


@pytest.mark.parametrize(
    "versions",
    [
        ["2.4.11", "2.5.10", "10.1.12"],
        ["1.0.0", "1.2.10", "3.10.11"],
        ["45.2.10", "46.1.11", "47.3.12"],
    ],
)
def test_versions_are_categories_and_say_nothing_of_dates(versions):
    frame = pd.DataFrame({"version": versions * 30, "day": DAYS.strftime("%m/%d/%Y")})
    assert TableEncoder().fit(frame).kinds_ == {"version": "category", "day": "date"}


def test_days_with_no_year_are_not_months_of_a_year():
    assert kind("v", DAYS.strftime("%b %d")) != "date"
    assert kind("v", pd.date_range("2015", periods=N, freq="MS").strftime("%b %y")) == "date"


def test_short_dotted_dates_are_still_dates():
    assert kind("v", DAYS.strftime("%d.%m.%y")) == "date"
    assert kind("v", [f"{day.day}.{day.month}.23" for day in DAYS]) == "date"
    assert kind("v", [f"1.{1 + n % 12}.{10 + n // 12}" for n in range(N)]) == "date"


@pytest.mark.parametrize("codes", ["ABCD", ["st", "nd", "th"], ["AB", "XY"]])
def test_numbers_with_tags_are_categories(codes):
    assert kind("v", [f"{1 + n % 7}{codes[n % len(codes)]}" for n in range(N)]) == "category"


KEYS = [uuid.UUID(bytes=RANDOM.bytes(16)) for _ in range(N)]


@pytest.mark.parametrize(
    "table",
    [
        pa.table({"v": pa.array([k.bytes for k in KEYS], pa.uuid()), "noise": NOISE}),
        pa.table({"v": pa.array([k.bytes for k in KEYS], pa.binary(16)), "noise": NOISE}),
        pl.DataFrame({"v": [k.bytes for k in KEYS], "noise": NOISE}),
        beside_noise("v", KEYS),
    ],
)
def test_a_uuid_is_an_identifier(table):
    with pytest.warns(DataWarning, match="identifiers: 'v'"):
        assert list(TableEncoder().fit(table).kinds_) == ["noise"]


@pytest.mark.parametrize(
    ("values", "dtype", "expected"),
    [
        (["a", "b", None], pl.Categorical, "category"),
        (["a", "b", None], pl.Enum(["b", "a", "unused"]), "category"),
        ([True, False, None], pl.Boolean, "category"),
        ([b"a", b"b", None], pl.Binary, "category"),
        (["a", "b", None], pl.Object, "category"),
        ([1, 2, None], pl.UInt64, "number"),
        ([1, 2, None], pl.Int128, "number"),
        ([Decimal("1.5"), Decimal(2), None], pl.Decimal(5, 2), "number"),
        ([1, 2, None], pl.Duration("ms"), "number"),
        ([1, 2, None], pl.Date, "date"),
        ([10**9, 10**13, None], pl.Time, "date"),
    ],
)
def test_each_type_of_polars(values, dtype, expected):
    frame = pl.DataFrame({"v": pl.Series(values * 4, dtype=dtype)})
    encoder = TableEncoder().fit(frame.lazy())
    assert encoder.kinds_ == {"v": expected}
    assert len(np.unique(encoder.transform(frame), axis=0)) == 3

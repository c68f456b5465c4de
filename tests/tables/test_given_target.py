import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from kinlearn import SVC, SVR, DataWarning
from kinlearn.tables.given_target import read_target, split_targets

WORDS = ["oak", "ash", "oak", "elm"]
HOURS = pd.to_timedelta([1, 2, 1, 3], "h")
DAYS = pd.to_datetime(["2021-03-04", "2021-03-05"] * 2)


def read(y, classifying=True, X=None):
    return read_target(X, y, 4, classifying=classifying)


def containers(values):
    series = pd.Series(values)
    yield from (values, tuple(values), series, series.astype(object), series.astype("category"))
    yield from (series.convert_dtypes(), series.convert_dtypes(dtype_backend="pyarrow"))
    yield from (pl.Series(pa.array(values)), pa.array(values), pa.chunked_array([values]))
    yield pa.array(values).dictionary_encode()


@pytest.mark.parametrize("values", [WORDS, [3, 1, 3, 2**60], [True, False, True, True]])
def test_labels_keep_their_type_in_any_container(values):
    for y in containers(values):
        labels = read(y).tolist()
        assert labels == values
        assert type(labels[0]) is type(values[0])


@pytest.mark.parametrize("classifying", [True, False])
@pytest.mark.parametrize("value", ["7", 7, 7.5, True, HOURS[0], DAYS[0]])
def test_a_gap_is_refused_in_any_container(value, classifying):
    for y in containers([value, value, None, value]):
        with pytest.raises(ValueError, match="first in row 2"):
            read(y, classifying)


@pytest.mark.parametrize(
    "y",
    [
        ["oak", "ash", np.nan, "oak"],
        ["oak", "ash", pd.NA, "oak"],
        ["oak", "ash", " ", "oak"],
        np.array(["oak", "ash", np.nan, "oak"]),
        np.ma.array([1, 2, 1, 2], mask=[0, 0, 1, 0]),
        pd.cut([1, 2, 9, 1], [0, 1, 2]),
    ],
)
def test_a_gap_is_never_a_class(y):
    with pytest.raises(ValueError, match="first in row 2"):
        read(y)


def test_intervals_periods_and_dates_are_labels_as_text():
    assert read(pd.cut([1, 2, 2, 1], [0, 1, 2])).tolist()[:2] == ["(0, 1]", "(1, 2]"]
    assert read(DAYS.to_period("M"))[0] == "2021-03"
    assert read(DAYS).tolist()[:2] == ["2021-03-04", "2021-03-05"]


def test_numbers_are_read_as_in_a_file():
    for y in containers(["1,200.5", "3", "(4)", "5K"]):
        assert read(y, classifying=False).tolist() == [1200.5, 3, -4, 5000]
    with pytest.warns(DataWarning, match="in kg"):
        assert read(["2 kg", "500 g", "1 kg", "3 kg"], classifying=False)[1] == 0.5
    with pytest.raises(ValueError, match="'tall' in column 'y', row 1, is not a number"):
        read([1, "tall", 2, 3], classifying=False)


@pytest.mark.parametrize("times", [HOURS, DAYS, DAYS.tz_localize("Asia/Tokyo")])
def test_times_are_not_fitted_as_ticks(times):
    for y in containers(list(times)):
        with pytest.raises(ValueError, match="dates or durations"):
            read(y, classifying=False)


def test_the_plain_estimators_refuse_the_same():
    with pytest.raises(ValueError, match="missing value"):
        SVC().fit(np.eye(4), ["oak", "ash", np.nan, "oak"])
    with pytest.raises(ValueError, match="durations"):
        SVR().fit(np.eye(4), HOURS)


@pytest.mark.filterwarnings("error")
def test_labels_that_differ_in_case_or_padding_are_one_class_unless_they_are_categories():
    labels = ["Oak", "oak ", "OAK", "Oak"]
    with pytest.warns(DataWarning, match="read 'oak ', 'OAK' as 'Oak', 'Oak'"):
        assert read(labels).tolist() == ["Oak"] * 4
    for y in (pd.Categorical(labels), pl.Series(labels, dtype=pl.Categorical)):
        assert read(y).tolist() == labels
    assert read(list("aAbB")).tolist() == list("aAbB")


def test_a_label_that_may_be_a_gap_is_remarked_on():
    with pytest.warns(DataWarning, match="may stand for a gap are classes: 'NA'"):
        assert read(["EU", "NA"] * 2).tolist() == ["EU", "NA"] * 2


def test_an_index_in_another_order_is_remarked_on():
    frame = pd.DataFrame({"y": [1, 2, 1, 2]}, index=list("pqrs"))
    with pytest.warns(DataWarning, match=r"y.loc\[X.index\]"):
        read(frame.y, X=frame[::-1])
    for X in (frame, frame.reset_index(), [[0]] * 4):
        assert read(frame.y, X=X).tolist() == [1, 2, 1, 2]


def test_several_targets_keep_their_own_types():
    both = {"count": [1, 2, 3, 4], "wait": HOURS.to_pytimedelta().tolist()}
    for y in (pd.DataFrame(both), pl.DataFrame(both), pa.table(both)):
        count, wait = split_targets(y)
        assert read(count, classifying=False).tolist() == [1, 2, 3, 4]
        with pytest.raises(ValueError, match="durations"):
            read(wait, classifying=False)
    assert len(split_targets([[1, 2, 3]] * 4)) == 3
    assert split_targets(WORDS) == [WORDS]

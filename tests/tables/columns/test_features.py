from dataclasses import replace

import pandas as pd
import pytest

from kinlearn.tables.columns.learning import learn_encoding
from kinlearn.tables.notes import Notes
from kinlearn.tables.readers.frames import as_table
from kinlearn.tables.table import Notation


def table(**columns):
    return as_table(pd.DataFrame(columns))


def learned(training, kinds):
    return learn_encoding(training, kinds).features


def test_new_rows_are_encoded_by_what_training_showed():
    training = table(x=[1, 2, 9, None], c=["a", "b", "b", None], d=["13/01/1970"] * 4)
    columns = learned(training, {"x": "number", "c": "category", "d": "date"})
    said = []
    notes = Notes(said.append)
    X = columns.encode(table(x=[5, None, "oops"], c=["B", "", "z"], d=["02/01/1970"] * 3), notes)
    notes.flush()
    assert X.tolist() == [[5, 0, 1, 0, 0, 1], [2, 1, 0, 1, 0, 1], [2, 1, 0, 0, 0, 1]]
    assert said == [
        "Cells of 'x' that are no number, read as gaps: 1 (row 2, 'oops').",
        "Unseen categories in 'c': 1 (row 2, 'z').",
        "Values of 'd' far outside the training range: 3 (first on row 0, '02/01/1970').",
        "Gaps in 'x', filled in: 1 (row 1).",
    ]


def test_a_column_of_something_else_is_refused():
    columns = learned(table(x=["1 kg", "2 kg"]), {"x": "number"})
    with pytest.raises(ValueError, match="'1 km' in column 'x', row 0, is not a number in kg"):
        columns.encode(table(x=["1 km", "2 km", "3 km"]), Notes())


@pytest.mark.parametrize(
    ("trained", "own", "other"), [("1.5", "1.234", "1,234"), ("1,5", "1,234", "45.000")]
)
def test_training_lends_its_decimal_mark_only_to_numbers_that_have_it(trained, own, other):
    columns = learned(table(x=[trained, "2"]), {"x": "number"})
    opposite = Notation(usual_decimal="," if "." in trained else ".")
    for notation in (Notation(), opposite):
        assert columns.encode(replace(table(x=[own]), notation=notation), Notes()) == 1.234
        with pytest.raises(ValueError, match="--decimal"):
            columns.encode(replace(table(x=[other]), notation=notation), Notes())


def test_a_two_digit_year_takes_the_century_nearest_to_training():
    columns = learned(table(d=["1925-01-01", "1950-01-01"]), {"d": "date"})
    short, full = (table(d=[f"03/15/{year}"]) for year in ("20", "1920"))
    assert columns.encode(short, Notes()).tolist() == columns.encode(full, Notes()).tolist()


@pytest.mark.parametrize(
    ("step", "count", "cycles"),
    [
        ("D", 10, ()),
        ("D", 60, ("weekday",)),
        ("h", 100, ("time_of_day",)),
        ("7D", 30, ()),
        ("MS", 40, ("season",)),
        ("7h", 3000, ("weekday", "time_of_day", "season")),
    ],
)
def test_a_date_gives_the_cycles_that_its_range_covers(step, count, cycles):
    training = table(d=pd.date_range("2020-01-01", periods=count, freq=step))
    columns = learned(training, {"d": "date"})
    X = pd.DataFrame(columns.encode(training, Notes()), columns=columns.feature_names)
    assert columns.encoders[0].cycles == cycles
    if "weekday" in cycles:
        assert X.d_Wednesday[0] == 1

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from kinlearn.tables.columns.encoders import TEXT_WEIGHT
from kinlearn.tables.columns.features import Columns
from kinlearn.tables.notes import Notes
from kinlearn.tables.readers.options import MISSING
from kinlearn.tables.readers.reading import from_frame
from kinlearn.tables.table import Notation


def table(**columns):
    return from_frame(pd.DataFrame(columns), MISSING)


def test_new_rows_are_encoded_by_what_training_showed():
    training = table(x=[1, 2, 9, None], c=["a", "b", "b", None], d=["13/01/1970"] * 4)
    columns = Columns.learn(training, {"x": "number", "c": "category", "d": "date"}, "standard", 0)
    said = []
    notes = Notes(said.append)
    X = columns.encode(table(x=[5, None, "oops"], c=["B", "", "z"], d=["02/01/1970"] * 3), notes)
    notes.flush()
    assert X.tolist() == [[5, 0, 1, 0, 0, 1], [2, 1, 0, 1, 0, 1], [2, 1, 0, 0, 0, 1]]
    assert said == [
        "Cells of 'x' that are no number, read as gaps: 1 (line 3, 'oops').",
        "Gaps in 'x', filled in: 1 (line 2).",
        "Unseen categories in 'c': 1 (line 3, 'z').",
    ]


def test_a_column_of_something_else_is_refused():
    columns = Columns.learn(table(x=["1 kg", "2 kg"]), {"x": "number"}, "standard", 0)
    with pytest.raises(ValueError, match="'1 lb' in column 'x', line 1, is not a number in kg"):
        columns.encode(table(x=["1 lb", "2 lb", "3 lb"]), Notes())


def test_the_training_file_lends_its_decimal_mark_only_to_numbers_that_have_it():
    columns = Columns.learn(table(x=[1.5, 2.5]), {"x": "number"}, "standard", 0)
    assert columns.encode(replace(table(x=["1.234"]), notation=Notation()), Notes()) == 1.234
    with pytest.raises(ValueError, match="--decimal"):
        columns.encode(replace(table(x=["1,234"]), notation=Notation()), Notes())


@pytest.mark.parametrize("scaling", ["standard", "non_negative"])
def test_text_beside_a_number_neither_drowns_it_nor_is_drowned(scaling):
    random = np.random.default_rng(0)
    texts = [" ".join(random.choice(["red", "fox", "runs", "home"], 5)) for _ in range(50)]
    training = table(x=random.normal(size=50) * 1e6, t=texts)
    X = Columns.learn(training, {"x": "number", "t": "text"}, scaling, 0).encode(training, Notes())
    assert 0.1 < X[:, 0].var() < 1.5
    assert X[:, 1:].var(axis=0).sum() == pytest.approx(TEXT_WEIGHT)
    assert (X >= 0).all() == (scaling == "non_negative")

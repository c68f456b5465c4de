"""What Python callers give as a table, and how its columns are found again."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from columns import rows
from numpy.testing import assert_array_equal

from kinlearn import SVR, DataWarning, TableEncoder
from kinlearn.tables.readers.frames import as_table

VALUES = np.random.default_rng(0).normal(size=(12, 3))


@pytest.mark.parametrize("labels", [[0, 1, 2], [2, 0, 1], [1, 2, 3], [0.5, 1.5, 2.5]])
def test_columns_that_are_named_by_numbers_are_matched_by_name(labels):
    frame = pd.DataFrame(VALUES, columns=labels)
    encoder = TableEncoder().fit(frame)
    expected = encoder.transform(VALUES)
    for asked in (frame, frame.sort_index(axis=1), frame.iloc[:, ::-1], frame.rename(columns=str)):
        assert_array_equal(encoder.transform(asked), expected)
        assert_array_equal(encoder.transform(asked.assign(extra=1)), expected)
        assert_array_equal(encoder.transform(asked.to_dict("records")), expected)
        assert_array_equal(encoder.transform(asked.iloc[0]), expected[:1])
    for wrong in ([*labels[:2], 7], list("xyz")):
        with pytest.raises(ValueError, match="lacks"):
            encoder.transform(frame.set_axis(wrong, axis=1))


def test_an_estimator_of_arrays_remarks_on_numbered_columns_that_are_out_of_order():
    model = SVR().fit(frame := pd.DataFrame(VALUES), VALUES[:, 0])
    with pytest.warns(DataWarning, match="taken by position"):
        model.predict(frame[[1, 2, 0]])


def test_default_labels_are_no_names_to_a_model_of_words():
    encoder = TableEncoder().fit(pd.DataFrame(VALUES, columns=list("xyz")))
    assert_array_equal(encoder.transform(pd.DataFrame(VALUES)), encoder.transform(VALUES))


def test_a_dict_holds_columns_or_one_row():
    columns = {"n": range(2), "w": np.array(["a", "b"]), "v": np.eye(2), "s": pd.Series([5, 6])}
    assert rows(as_table(columns)) == [["0", "a", "1", "0", "5"], ["1", "b", "0", "1", "6"]]
    assert rows(as_table({"n": 1, "v": [2, 3]})) == [["1", "2", "3"]]
    encoder = TableEncoder().fit({"v": VALUES.tolist()})
    assert_array_equal(encoder.transform({"v": VALUES[0]}), encoder.transform({"v": VALUES})[:1])


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"a": [1, 2], "b": [3]}, "not all of one length"),
        ({"a": pd.Series([1, 2]), "b": pd.Series([3, 4])[::-1]}, "differ in their index"),
        ({"a": [], "b": []}, "no rows"),
        ({}, "no columns"),
    ],
)
def test_columns_that_make_no_table_are_refused(columns, message):
    with pytest.raises(ValueError, match=message):
        as_table(columns)


def test_a_structured_array_and_a_record_batch_have_names():
    frame = pd.DataFrame({"n": [1, 2], "w": ["a", "b"]})
    for given in (frame.to_records(index=False), pa.RecordBatch.from_pandas(frame)):
        table = as_table(given)
        assert (table.names, rows(table)) == (["n", "w"], [["1", "a"], ["2", "b"]])


def test_a_polars_series_of_texts_is_one_column():
    assert rows(as_table(pl.Series(["wet roof", "dry"]))) == [["wet roof"], ["dry"]]


def test_sparse_vectors_and_maps_give_a_column_for_each_place():
    vectors = [
        {"type": 0, "size": 3, "indices": [2], "values": [7.0]},
        {"type": 1, "size": None, "indices": None, "values": [1.0, 2.0, 3.0]},
        {"type": 0, "size": 3, "indices": [], "values": []},
        None,
    ]
    expected = [["0", "0", "7"], ["1", "2", "3"], ["0"] * 3, [""] * 3]
    assert rows(as_table(pa.table({"v": vectors}))) == expected
    with pytest.raises(ValueError, match="sparse vectors, which need a size"):
        as_table([{"v": {"indices": [4], "values": [1.0]}}])
    maps = pa.array([[("a", 1), ("b", 2)], [("b", 3)], None], pa.map_(pa.string(), pa.int8()))
    assert rows(as_table(pa.table({"m": maps}))) == [["1", "2"], ["", "3"], ["", ""]]

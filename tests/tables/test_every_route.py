"""One random table gives one model, whichever library or file brings it."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

from kinlearn import AutoRegressor
from kinlearn.tables.notes import Notes
from kinlearn.tables.readers.options import Expectation, ReadingOptions
from kinlearn.tables.readers.reading import read_table

pytestmark = pytest.mark.filterwarnings("ignore::kinlearn.DataWarning")

N = 80
WORDS = ["damp", "roof", "new", "boiler", "café", 'a "view"', "small,", "garden", "NEAR", "river"]
ZONES = ["Europe/Lisbon", "Asia/Kolkata", "America/Denver", "Australia/Sydney"]
KINDS = {
    **dict.fromkeys(["size", "rooms", "price", "wait"], "number"),
    **dict.fromkeys(["listed", "visited", "month"], "date"),
    **dict.fromkeys(["town", "lift", "postcode", "firmware"], "category"),
    "advert": "text",
}


def drawn(seed):
    random = np.random.default_rng(seed)
    start = pd.Timestamp("2019-01-01")
    hours = pd.to_timedelta(random.integers(25_000, size=N), "h")
    frame = pd.DataFrame(
        {
            "size": (random.normal(size=N) * 10.0 ** random.integers(-2, 6)).round(4),
            "rooms": random.integers(1, 9, N),
            "price": [f"${n:,}" for n in random.integers(500, 90_000, N)],
            "wait": pd.to_timedelta(random.integers(9000, size=N), "min"),
            "listed": start + pd.to_timedelta(random.integers(900, size=N), "D"),
            "visited": (start.tz_localize("UTC") + hours).tz_convert(ZONES[seed % len(ZONES)]),
            "month": (start + hours[::-1]).to_period(["M", "Q"][seed % 2]),
            "town": random.choice(["Köln", "St. Ives", "Ely, Cambs"], N),
            "lift": random.random(N) < 0.5,
            "postcode": random.choice(["01067", "04109", "80331"], N),
            "firmware": random.choice(["1.4.10", "2.1.11", "2.3.12"], N),
            "advert": [" ".join(random.choice(WORDS, 6)) for _ in range(N)],
            "order_id": 5000 + random.permutation(N),
        }
    )
    y = frame.rooms + 3 * frame.lift + 2 * (frame.visited.dt.day_of_week > 4)
    for name in random.choice(list(KINDS), 6, replace=False):
        frame[name] = frame[name].where(random.random(N) > 0.1, None)
    return frame, y + random.normal(size=N)


def from_file(path):
    return read_table(path, ReadingOptions(), Expectation(), Notes())


def routes(frame, folder):
    frame.to_csv(folder / "t.csv", index=False)
    frame.to_parquet(folder / "t.parquet")
    # Only pandas has periods, and a workbook has no time zones.
    plain = frame.assign(month=frame.month.dt.to_timestamp())
    pl.from_pandas(plain).write_parquet(folder / "polars.parquet")
    sheet = plain.assign(visited=frame.visited.dt.tz_localize(None))
    with pd.ExcelWriter(folder / "t.xlsx", engine="openpyxl") as book:
        sheet.to_excel(book, index=False)
        for cell in book.book.active["D"]:
            cell.number_format = "[h]:mm:ss"
    categories = {"town": pl.Categorical, "firmware": pl.Categorical}
    return {
        "NumPy types": frame,
        "nullable types": frame.convert_dtypes(),
        "Arrow types": plain.convert_dtypes(dtype_backend="pyarrow"),
        "objects": frame.astype(object),
        "Polars": pl.from_pandas(plain).cast(categories),
        "lazy Polars": pl.scan_parquet(folder / "polars.parquet"),
        "Arrow": pa.Table.from_pandas(frame),
        "list of dicts": frame.to_dict("records"),
        "dict of lists": frame.to_dict("list"),
        **{path.name: from_file(path) for path in sorted(folder.iterdir())},
    }


@pytest.mark.parametrize("seed", range(4))
def test_every_route_gives_the_same_kinds_and_predictions(seed, tmp_path):
    frame, y = drawn(seed)
    tables, expected = routes(frame, tmp_path), None
    for trained, training in tables.items():
        model = AutoRegressor(families=["linear"], C=1, cv=2).fit(training, y)
        assert model.kinds_ == KINDS, trained
        expected = model.predict(frame) if expected is None else expected
        for asked, table in tables.items():
            assert_allclose(
                model.predict(table), expected, atol=1e-6, err_msg=f"{trained}, {asked}"
            )
    assert np.corrcoef(expected, y)[0, 1] > 0.7


def test_numbered_categories_stay_categories_in_parquet(tmp_path):
    frame = pd.DataFrame({"floor": pd.Categorical([3, 1, 2] * 10)})
    frame.to_parquet(tmp_path / "t.parquet")
    assert from_file(tmp_path / "t.parquet").columns["floor"].categorical


@pytest.mark.parametrize("form", [list, pl.Series, lambda texts: pd.DataFrame({"advert": texts})])
def test_a_lone_column_of_prose_is_the_same_in_capitals(form):
    random = np.random.default_rng(0)
    texts = [" ".join(random.choice(WORDS, 6)) for _ in range(N)]
    model = AutoRegressor(families=["svm"], C=1, cv=2)
    model.fit(form(texts), [text.count("garden") for text in texts])
    expected = model.predict(form(texts))
    assert np.ptp(expected) > 1
    assert_allclose(model.predict(form([text.upper() for text in texts])), expected)

import numpy as np
import pytest
from columns import column, days

from kinlearn.tables.dates import order_votes, read_dates
from kinlearn.tables.notes import Notes


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *[(text, 33) for text in ("1970-02-03", "1970/2/3", "03/02/1970", "3.2.1970")],
        *[(text, 33) for text in ("3 Feb 1970", "03-FEB-1970", "February 3, 1970")],
        *[(text, 33.5) for text in ("1970-02-03 12:00:00", "1970-02-03T14:00+02:00")],
        ("3/2/1970 6:00 PM", 33.75),
        ("1970-02", 31),
        ("06:00", 0.25),
        *[(text, 1.25) for text in ("30:00:00", "1 days 06:00:00", "1 day, 6:00:00")],
        ("1970-01-02T00:30-05:30", 1.25),
        *[(text, np.nan) for text in ("", "May", "12", "1970-02-30", "1.2.3", "13/13/1970")],
    ],
)
def test_dates(text, value):
    np.testing.assert_array_equal(days(column(text, day_first=True)), [value])


def test_the_order_of_day_and_month_follows_the_file_or_is_refused():
    assert order_votes(column("01/02/2024", "13/02/2024").cells.texts) == {True: 1}
    assert order_votes(column("01/02/2024", "2/13/24 10:00").cells.texts) == {False: 1}
    assert not order_votes(column("01/02/2024", "2024/01/31").cells.texts)
    assert days(column("03/02/1970", day_first=False)) == 60
    with pytest.raises(ValueError, match="--day-first or --month-first"):
        days(column("03/02/1970"))


def years(values):
    return (values.astype("datetime64[D]").astype("datetime64[Y]").astype(int) + 1970).tolist()


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (["40", "60", "99"], [1940, 1960, 1999]),
        (["31", "45", "60", "85", "05"], [1931, 1945, 1960, 1985, 2005]),
        (["95", "10", "24"], [1995, 2010, 2024]),
        (["21", "24"], [2021, 2024]),
        (["1899", "05"], [1899, 1905]),
    ],
)
def test_two_digit_years_stay_together(written, meant):
    said, cells = [], column(*(f"03/15/{year}" for year in written), day_first=False)
    assert years(read_dates(cells, Notes(said.append))) == meant
    assert f"to {meant[-1]}" in said[0]


def test_a_column_in_both_orders_or_with_the_year_first_is_refused():
    with pytest.raises(ValueError, match="'01/02/2024' in column 'x', line 4, could start"):
        days(column("13/01/2024", "01/13/2024", "01/02/2024", day_first=True))
    with pytest.raises(ValueError, match="starts with a two-digit year"):
        days(column("98/12/31", "99/01/15", "05/12/31", day_first=True))

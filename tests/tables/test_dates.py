from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from columns import column, days

from kinlearn.tables.clocks import period_starts
from kinlearn.tables.date_spellings import is_date
from kinlearn.tables.dates import order_votes, read_dates, read_moments
from kinlearn.tables.notes import Notes
from kinlearn.tables.readers.frames import as_column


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


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d %H:%M:%S EDT", "%Y-%m-%d %H:%M CEST", "%Y-%m-%d %H:%M Europe/Rome"),
        *("%Y-%m-%dT%H:%M:%S+01:00[Europe/Rome]", "%Y-%m-%d %H:%M:%S,000", "%Y%m%dT%H%M%SZ"),
        *("%I:%M %p %B %d, %Y", "%I:%M%p on %d %b %Y", "%H:%M %d/%m/%Y", "%I %p %d %B %Y"),
        *("%a, %d %b %Y %H:%M:%S GMT", "%a %b %d %H:%M:%S %Y", "%a %b %d %H:%M:%S -0700 %Y"),
        *("%a %b %d %H:%M:%S PST %Y", "%a %b %d %Y %H:%M:%S GMT+0100 (Central European Time)"),
        *("%A, %B %d, %Y at %I:%M %p", "%d/%b/%Y:%H:%M:%S +0530", "%d%b%Y:%H:%M:%S"),
        *("%a %d/%m/%Y %H:%M", "%Y-%b-%d %H:%M", "%b-%d-%Y %H:%M", "%Y年%m月%d日 %H:%M"),
        *(
            "%H:%M %b %d %Y",
            "%d.%m.%Y - %H:%M",
            "%Y-%m-%d %H:%M UTC+2",
            "%Y-%m-%d %H:%M:%S.%f +0000 UTC",
            "%d-%b-%y %I.%M.%S %p",
            "%d.%m.%Y %H.%M",
            "%d/%m/%Y %Hh%M",
        ),
    ],
)
def test_spellings_of_a_time_give_its_local_clock(form):
    times = [datetime(2021, 1, 17, 15) + n * timedelta(days=29, hours=5) for n in range(13)]
    cells = as_column("x", [time.strftime(form) for time in times])
    expected = [(time - datetime(1970, 1, 1)) / timedelta(1) for time in times]
    np.testing.assert_allclose(read_moments(cells, Notes()).local(""), expected, rtol=1e-12)


@pytest.mark.parametrize(
    "text",
    [
        *("Apr-19", "Apr 19", "Apr '19", "APR2019", "April-2019", "2019 Apr", "04/2019", "2019/04"),
        *("2019M04", "2019Q2", "Q2 2019", "2019-W14", "2019-04-01/2019-04-07"),
        *("1st April 2019", "Monday, April 1st, 2019", "1st of April 2019", "Apr 1, 19"),
    ],
)
def test_spellings_of_a_day(text):
    assert days(column(text)) == (datetime(2019, 4, 1) - datetime(1970, 1, 1)).days


@pytest.mark.parametrize("text", ["Mon", "May 5", "Mark-19", "5 amps", "3:2", "1:2:3", "12-34"])
def test_what_is_no_date(text):
    assert not is_date(text)


@pytest.mark.parametrize(
    "frequency",
    ["Y", "Y-JUN", "Q", "Q-MAR", "M", "2M", "W", "W-WED", "W-SAT", "D", "h", "min", "s"],
)
def test_a_period_starts_when_pandas_says(frequency):
    periods = pd.period_range("1969-11-20", periods=30, freq=frequency)
    expected = (periods.start_time - pd.Timestamp(0)) / pd.Timedelta(days=1)
    np.testing.assert_allclose(period_starts(1.0 * periods.asi8, periods.freqstr), expected)

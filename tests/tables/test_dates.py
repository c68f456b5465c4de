import numpy as np
import pytest
from columns import column

from kinlearn.tables.dates import day_first_shown, read_dates


@pytest.mark.parametrize(
    ("text", "days"),
    [
        *[(text, 33) for text in ("1970-02-03", "1970/2/3", "03/02/1970", "3.2.1970")],
        *[(text, 33) for text in ("3 Feb 1970", "03-FEB-1970", "February 3, 1970")],
        *[(text, 33.5) for text in ("1970-02-03 12:00:00", "1970-02-03T14:00+02:00")],
        ("3/2/1970 6:00 PM", 33.75),
        ("1970-02", 31),
        ("06:00", 0.25),
        *[(text, np.nan) for text in ("", "May", "12", "1970-02-30", "1.2.3", "13/13/1970")],
    ],
)
def test_dates(text, days):
    np.testing.assert_array_equal(read_dates(column(text, day_first=True)), [days])


def test_the_order_of_day_and_month_follows_the_file_or_is_refused():
    assert day_first_shown("01/02/2024\n13/02/2024") is True
    assert day_first_shown("01/02/2024\n2/13/24 10:00") is False
    assert day_first_shown("01/02/2024\n2024/01/31") is None
    assert read_dates(column("03/02/1970", day_first=False)) == 60
    with pytest.raises(ValueError, match="--day-first or --month-first"):
        read_dates(column("03/02/1970"))

import numpy as np
import pytest

from kinlearn.io.dates import day_first_shown, read_dates
from kinlearn.io.numbers import decimal_shown, read_numbers
from kinlearn.io.spelling import Spellings, case_variants, commonest_spellings
from kinlearn.io.table import Column, Notation


def column(*cells, **notation):
    texts = np.array(cells, dtype=np.dtypes.StringDType())
    return Column("x", texts, np.arange(len(cells)) + 2, Notation(**notation))


@pytest.mark.parametrize("decimal", [None, ".", ","])
@pytest.mark.parametrize(
    ("text", "value"),
    [
        *[(text, 1234.5) for text in ("1234.5", "1234,5", "1,234.5", "1.234,5", "1\u00a0234,5")],
        *[(text, -2.5) for text in ("\u22122.5", "(2.5)", "2.5-", "-$2.50", "-2,5E+00")],
        ("1'234'567", 1234567),
        ("12,34,567", 1234567),
        ("0,125", 0.125),
        (".5", 0.5),
        ("\uff11\uff12", 12),
        ("15%", 0.15),
        ("3.5 kg", 3.5),
        *[(text, np.nan) for text in ("", "1_2", "inf", "1e999", "1.2.3", "ca. 5", "1 2", "5-9")],
    ],
)
def test_a_number_with_one_reading(text, value, decimal):
    np.testing.assert_array_equal(read_numbers(column(text, decimal=decimal))[0], [value])


@pytest.mark.parametrize(("text", "mark", "other"), [("1,234", ",", "."), ("1.234", ".", ",")])
def test_a_number_with_two_readings_follows_the_file_or_is_refused(text, mark, other):
    assert read_numbers(column(text, decimal=mark))[0] == 1.234
    assert read_numbers(column(text, decimal=other))[0] == 1234
    assert decimal_shown(text) is None
    assert decimal_shown(f"{text}\n2{mark}5\n31.01.2024") == mark
    with pytest.raises(ValueError, match=r"line 3, could have .* --decimal"):
        read_numbers(column("7", text))


def test_a_number_in_another_unit_is_not_read():
    values, unit = read_numbers(column("1 kg", "2 kg", "3", "400 g"))
    assert unit == "kg"
    np.testing.assert_array_equal(values, [1, 2, 3, np.nan])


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


def test_spellings():
    known = Spellings(["Zoë Ann", "+1", "TRUE", "AA", "Aa", "007", "2.5", "0"])
    texts = ["zoe\u0308\u00a0ann", "1.0", "True", "Aa", "aa", "7", "2,50", "-0.0"]
    assert known.places(texts).tolist() == [0, 1, 2, 4, -1, -1, 6, 7]
    assert commonest_spellings(["1", "a", "1.0"], [1, 2, 3]) == {"1.0": 4, "a": 2}


def test_letter_case_is_merged_only_in_ordinary_words():
    texts = ["MALE", "male", "No", "no", "AA", "Aa", "mW", "MW", "a", "A"]
    assert case_variants(texts, [1, 5, 3, 2] + [1] * 6) == {"MALE": "male", "no": "No"}

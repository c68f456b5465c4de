import numpy as np
import pytest
from columns import column

from kinlearn.tables.numbers import decimal_shown, read_numbers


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

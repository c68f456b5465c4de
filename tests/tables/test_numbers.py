import numpy as np
import pytest
from columns import column, numbers

from kinlearn.tables.notes import Notes
from kinlearn.tables.numbers import decimal_votes
from kinlearn.tables.quantities import Scale, read_numbers, settle_numbers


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
    np.testing.assert_array_equal(numbers(column(text, decimal=decimal)), [value])


@pytest.mark.parametrize(("text", "mark", "other"), [("1,234", ",", "."), ("1.234", ".", ",")])
def test_a_number_with_two_readings_follows_the_file_or_is_refused(text, mark, other):
    assert numbers(column(text, decimal=mark)) == 1.234
    assert numbers(column(text, decimal=other)) == 1234
    assert not decimal_votes(column(text).cells.texts)
    assert decimal_votes(column(text, f"2{mark}5", "31.01.2024").cells.texts) == {mark: 1}
    with pytest.raises(ValueError, match=r"line 3, could have .* --decimal"):
        numbers(column("7", text))


@pytest.mark.parametrize(
    ("cells", "unit", "values"),
    [
        (["900", "45.0K", "1.2M", "3k"], "", [900, 45e3, 1.2e6, 3e3]),
        (["45K", "50K"], "", [45e3, 50e3]),
        (["300 K", "280 K"], "K", [300, 280]),
        (["$2.5M", "$900", "$40k", "$1.2bn", "7K", "12"], "$", [2.5e6, 900, 4e4, 1.2e9, 7e3, 12]),
        (["2 kg", "300 g", "1 KG", "1 kg"], "kg", [2, 0.3, 1, 1]),
        (["2 kg", "3"], "kg", [2, 3]),
        (["1 year", "6 months", "2 years", "3 years"], "years", [1, 0.5, 2, 3]),
        (["<2", "7", ">25", "≥ 3.5"], "", [2, 7, 25, 3.5]),
        (["15%", "40%", "0.2"], "%", [0.15, 0.4, 0.2]),
        (["15%", "40%", "20", "0.5", "35"], "", [15, 40, 20, 0.5, 35]),
        (["12a", *["5"] * 30], "", [np.nan, *[5] * 30]),
    ],
)
def test_a_column_gets_one_unit(cells, unit, values):
    found = settle_numbers(column(*cells, decimal="."), Notes())
    np.testing.assert_allclose(found[0], values)
    assert found[1] == unit


@pytest.mark.parametrize(
    "cells", [("2 kg", "3 km"), ("$5", "€5"), ("20 °C", "70 °F"), ("15%", "1.5"), ("2 kg", "3K")]
)
def test_two_meanings_in_a_column_are_refused_with_a_cell_of_each(cells):
    with pytest.raises(ValueError, match="line") as refusal:
        numbers(column(*cells, decimal="."))
    assert all(repr(cell) in str(refusal.value) for cell in cells)


def test_a_bare_number_among_several_units_is_refused():
    with pytest.raises(ValueError, match="'5', line 4, are not in one unit"):
        numbers(column("2 kg", "300 g", "5"))


@pytest.mark.parametrize(
    ("scale", "cells", "values"),
    [
        (Scale("kg", 1, 5), ["300 g", "2", "1 km"], [0.3, 2, np.nan]),
        (Scale("", 10, 9e4), ["45K", "55 mm"], [45e3, np.nan]),
        (Scale("%", 0.05, 0.6), ["15", "40", "0.5"], [0.15, 0.4, 0.005]),
        (Scale("%", 0.05, 0.6), ["0.15", "15%"], [0.15, 0.15]),
        (Scale("%", 0.09, 0.3), ["12%", "12", "0.12", "0.2", "1.5"], [0.12, 0.12, 0.12, 0.2, 1.5]),
        (Scale("", 5, 60), ["15%", "0.5%"], [15, 0.5]),
        (Scale("", 0.05, 0.6), ["15%", "0.5%"], [0.15, 0.005]),
    ],
)
def test_new_cells_are_read_in_the_unit_of_training(scale, cells, values):
    np.testing.assert_allclose(read_numbers(column(*cells, decimal="."), scale, Notes()), values)


def measurements(usual, other, every=4):
    return [(usual if n % every else other).format(n) for n in range(1, 61)]


@pytest.mark.parametrize("every", [4, 60])
@pytest.mark.parametrize(
    ("usual", "other"),
    [
        *[
            ("{}00", "{}.2m"),
            ("{}", "{} m"),
            ("{}", "{}MM"),
            ("{}", "{} million"),
            ("{}k", "{}m"),
            ("{}k", "{}b"),
        ],
        *[("{} MB", "{} Mb"), ("{} Gb", "{} GB"), ("{} kb", "{} kB"), ("{} MBps", "{} Mbps")],
        *[("{} kW", "{} MW"), ("{}kWh", "{}MWh"), ("{} mW", "{} MW"), ("{}V", "{}mV")],
        *[("{} kg", "{} Mg"), ("{} mL", "{} ML"), ("{} Hz", "{} mHz"), ("{} bar", "{} psi")],
        *[
            ("{} kPa", "{} MPa"),
            ("{} km", "{} furlongs"),
            ("{} Mbit", "{} mbit"),
            ("{} W", "{} GW"),
            ("{}000", "{} lakh"),
            ("{}000", "{} kg"),
        ],
    ],
)
def test_suffixes_that_cannot_be_converted_with_certainty_are_refused(usual, other, every):
    with pytest.raises(ValueError, match="are not in one unit") as refusal:
        numbers(column(*measurements(usual, other, every), decimal="."))
    assert all(repr(cell) in str(refusal.value) for cell in (usual.format(1), other.format(every)))


@pytest.mark.parametrize(
    ("usual", "other", "factor"),
    [
        *[("{} kg", "{} kgs", 1), ("{} rooms", "{} Room", 1), ("{} min", "{} Min", 1)],
        *[("{} MB", "{} gb", 1000), ("{} Mb", "{} Gb", 1000), ("${}", "${}m", 1e6)],
        *[("{} ml", "{} mL", 1), ("{} MW", "{}", 1), ("{} rpm", "{} RPM", 1)],
    ],
)
def test_suffixes_that_leave_no_doubt_are_converted(usual, other, factor):
    values = numbers(column(*measurements(usual, other), decimal="."))
    np.testing.assert_allclose(values[2:4], [3, 4 * factor])

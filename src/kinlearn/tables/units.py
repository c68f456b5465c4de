"""The units that may follow a number, and the factors between them."""

import re

CURRENCIES = "$€£¥₹"

_MULTIPLES = {"k": 1e3, "K": 1e3, "M": 1e6, "mn": 1e6, "B": 1e9, "bn": 1e9}
# Alone, these are metres and the like. After an amount of money they are multiples too.
_MONEY_MULTIPLES = _MULTIPLES | {"m": 1e6, "MM": 1e6, "b": 1e9, "T": 1e12, "tn": 1e12}

_MULTIPLE_WORD = re.compile(r"(?i)([a-z]+illion|thousand|lakh|crore|cr|[mb]il|mio|[mb]ln)s?\.?")
_BITS = re.compile(r"kb|[KMGT]i?b")
# The table ignores case, and would take mega for milli in these, or milli for mega.
_OTHER_PREFIX = ("Mg", "Mm", "Ml", "Ms", "mHz")

_DAY = 86_400
_FAMILIES: list[dict[str, float]] = [
    {"mg": 1e-3, "g": 1, "kg": 1e3, "t": 1e6, "oz": 28.349523125, "lb lbs": 453.59237},
    {"mm": 1, "cm": 10, "m": 1e3, "km": 1e6, "in": 25.4, "ft": 304.8, "mi miles": 1_609_344},
    {"ml": 1, "cl": 10, "dl": 100, "l": 1e3},
    {"kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12, "kib": 2**10, "mib": 2**20, "gib": 2**30},
    {"w": 1, "kw": 1e3},
    {"wh": 1, "kwh": 1e3},
    {"hz": 1, "khz": 1e3, "mhz": 1e6, "ghz": 1e9},
    {"km/h kph": 1, "m/s": 3.6, "mph": 1.609344},
    {"ns": 1, "us μs": 1e3, "ms": 1e6}
    | {
        names: 1e9 * seconds
        for names, seconds in {
            "s sec secs second seconds": 1,
            "min mins minute minutes": 60,
            "h hr hrs hour hours": 3600,
            "d day days": _DAY,
            "week weeks": 7 * _DAY,
            "month months": 365.25 * _DAY / 12,
            "yr yrs year years": 365.25 * _DAY,
        }.items()
    },
    *({name: 1.0} for name in ("°c", "°f", "%", "", "usd $", "eur €", "gbp £", "jpy ¥", "inr ₹")),
]
_UNITS = {
    name: (number, size)
    for number, family in enumerate(_FAMILIES)
    for names, size in family.items()
    for name in names.split(" ")
}


def without_multiple(unit: str) -> tuple[str, float]:
    """Split "$M" into "$" and a million, and "K" into "" and a thousand."""
    money = "".join(mark for mark in unit if mark in CURRENCIES)
    suffix = unit.strip(CURRENCIES)
    multiple = (_MONEY_MULTIPLES if money else _MULTIPLES).get(suffix)
    return (unit, 1.0) if multiple is None else (money, multiple)


def is_known(unit: str) -> bool:
    return _size(unit) is not None


def factor(unit: str, wanted: str) -> float | None:
    """Return what turns an amount in `unit` into one in `wanted`, if anything does.

    An amount with no unit, such as 5 or 5K, is taken to be in the one that is wanted.

    Examples
    --------
    >>> factor("g", "kg"), factor("$M", "$"), factor("K", "$"), factor("€", "$")
    (0.001, 1000000.0, 1000.0, None)
    """
    if unit in ("", wanted):
        return 1.0
    if _differ_by_case(unit, wanted):
        return None
    if min(len(unit), len(wanted)) > 1 and _singular(unit) == _singular(wanted):
        return 1.0
    bare, multiple = without_multiple(unit)
    if not bare and without_multiple(wanted)[0] in CURRENCIES:
        return multiple / without_multiple(wanted)[1]
    own, other = _size(unit), _size(wanted)
    return own[1] / other[1] if own and other and own[0] == other[0] else None


def is_also_multiple(unit: str) -> bool:
    """Tell a suffix such as "m" or "mil", which beside a bare number may well mean millions."""
    is_word = _MULTIPLE_WORD.fullmatch(unit.strip(CURRENCIES)) is not None
    return is_word or (unit in _MONEY_MULTIPLES and unit not in _MULTIPLES)


def are_multiples(suffixes: list[str]) -> bool:
    """Tell several suffixes that could all be multiples, as "k" and "b" could."""
    return len(suffixes) > 1 and all(suffix in _MONEY_MULTIPLES for suffix in suffixes)


def _differ_by_case(one: str, other: str) -> bool:
    """Tell megabits from megabytes, and millilitres from megalitres."""
    bits = [bool(_BITS.fullmatch(unit)) for unit in (one, other)]
    if any(bits) and "B" in (one[-1:], other[-1:]):
        return True
    is_prefixed = len(one) <= 4 and one.lower() not in ("mi", "min", "mins", "mph", "m/s")
    return is_prefixed and one[1:] == other[1:] and {one[:1], other[:1]} == {"m", "M"}


def _singular(unit: str) -> str:
    """Case counts in a symbol such as "MBps", but not in a word such as "Beds"."""
    is_word = len(unit) > 2 and unit[1:] in (unit[1:].lower(), unit[1:].upper())
    return (unit.lower() if is_word else unit).removesuffix("s")


def _size(unit: str) -> tuple[int, float] | None:
    """Return the unit's family, and its size there."""
    bare, multiple = without_multiple(unit)
    # The case of a single letter matters: 5G is no mass.
    known = _UNITS.get(bare.lower() if len(bare) > 1 or bare in "LW" else bare)
    if bare in _OTHER_PREFIX:
        return None
    return known and (known[0], multiple * known[1])

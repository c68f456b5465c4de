"""Numbers for people to read."""

import math


def rounded(value: float, digits: int, *, sign: bool = False) -> str:
    """Return a number to so many digits, and with all of its whole part unless that is huge.

    Examples
    --------
    >>> rounded(0.21049, 3, sign=True), rounded(12345.6, 3), rounded(2.0, 3)
    ('+0.21', '12346', '2')
    """
    whole = math.floor(math.log10(abs(value) + 0.5)) + 1 if 1 <= abs(value) < 1e15 else 0
    return f"{value + 0.0:{'+' * sign}.{max(digits, whole)}g}"

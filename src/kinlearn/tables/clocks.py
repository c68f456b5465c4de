"""Time zones, and pandas' periods. Times are days since 1970, and so are their offsets from UTC."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kinlearn.data.arrays import Floats
from kinlearn.tables.cells import SECONDS_PER_DAY

UTC = "UTC"

_NAMES_OF_UTC = ("UTC", "Etc/UTC", "GMT", "Z", "+00:00")
_MILLISECONDS_PER_DAY = 1000 * SECONDS_PER_DAY
_MONTH_ENDS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_WEEK_ENDS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
_PERIOD_MONTHS = {"M": 1, "Q": 3, "Y": 12, "A": 12}
_PERIOD_SECONDS = {"D": SECONDS_PER_DAY, "h": 3600, "H": 3600, "min": 60, "T": 60, "s": 1, "S": 1}


@dataclass(frozen=True)
class Moments:
    """Times in UTC, and how far each one's own clock is ahead of that.

    A time that states no zone is held as it is written, and its offset is NaN.
    """

    days: Floats
    offsets: Floats | None = None
    zone: str = ""

    def clock(self) -> str:
        """Return the zone's name, or "" if the times name none and are not all in UTC."""
        if self.zone:
            return UTC if self.zone in _NAMES_OF_UTC else self.zone
        stated = np.empty(0) if self.offsets is None else self.offsets[~np.isnan(self.offsets)]
        return UTC if len(stated) and not np.any(stated) else ""

    def local(self, trained: str) -> Floats:
        """Return each time on its own clock, for a model that was `trained` on the given one.

        UTC is how programs pass on a time from anywhere. So a model of UTC gets every time in UTC,
        and a model of a named zone gets a time in UTC on that zone's clock.
        """
        if self.offsets is None or trained == UTC:
            return self.days
        offsets = self.offsets
        if trained and (in_utc := offsets == 0).any():
            seconds = np.where(in_utc, self.days * SECONDS_PER_DAY, 0).round().astype(np.int64)
            there = offsets_of(pa.array(seconds, pa.timestamp("s", trained)))
            offsets = np.where(in_utc, there, offsets)
        # Rounding error must not put midnight in the day before.
        shifted = np.round((self.days + offsets) * _MILLISECONDS_PER_DAY) / _MILLISECONDS_PER_DAY
        return np.where(np.isnan(offsets), self.days, shifted)


def offsets_of(timestamps: Any) -> Floats:
    """Return how far the zone of Arrow's timestamps is ahead of UTC at each of them."""
    in_utc = timestamps.cast(pa.timestamp(timestamps.type.unit))
    seconds = pc.seconds_between(in_utc, pc.local_timestamp(timestamps))
    return np.asarray(seconds.to_numpy(zero_copy_only=False) / SECONDS_PER_DAY)


def zones_of(objects: Sequence[Any]) -> tuple[Floats | None, str]:
    """Return the offsets of Python's datetimes, and the name of their zone if they share one."""
    zones = [getattr(item, "tzinfo", None) for item in objects]
    if not any(zones):
        return None, ""
    shifts = [zone and item.utcoffset() for item, zone in zip(objects, zones, strict=True)]
    offsets = np.array([np.nan if shift is None else shift / timedelta(1) for shift in shifts])
    # The standard library calls a zone's name its key, and pytz its zone.
    names = {getattr(zone, "key", None) or getattr(zone, "zone", "") for zone in zones if zone}
    return offsets, names.pop() if len(names) == 1 else ""


def period_starts(ordinals: Floats, frequency: str) -> Floats:
    """Return the day on which each period starts, from the number that pandas stores for it.

    Examples
    --------
    >>> period_starts(np.array([0.0, 1.0]), "Q-DEC")
    array([ 0., 90.])
    """
    length, _, end = re.sub(r"^\d+", "", frequency).partition("-")
    if length in _PERIOD_SECONDS:
        return ordinals * _PERIOD_SECONDS[length] / SECONDS_PER_DAY
    if length == "W":
        # Week 1 is the first to end on or after Sunday 4 January 1970.
        return 7 * ordinals - 10 + _WEEK_ENDS.index(end)
    if length not in _PERIOD_MONTHS:
        raise ValueError(
            f"Periods of {frequency!r} are not read. Convert them with to_timestamp()."
        )
    # A financial year takes its number from the calendar year in which it ends.
    months = _PERIOD_MONTHS[length] * ordinals + _MONTH_ENDS.index(end or "DEC") - 11
    starts = np.nan_to_num(months).astype(np.int64).astype("datetime64[M]").astype("datetime64[D]")
    return np.where(np.isnan(months), np.nan, starts.astype(np.float64))

"""When work must end, and why it did."""

import math
import time
from dataclasses import dataclass
from enum import IntEnum

from kinlearn.data.checks import check_number
from kinlearn.teams import end_if_dismissed


class Stop(IntEnum):
    """Why a solver or a search ended. For several results, the largest stands for them all."""

    CONVERGED = 0
    STALLED = 1
    MAX_ITER = 2
    DEADLINE = 3


@dataclass(frozen=True, order=True)
class Deadline:
    """A reading of `time.perf_counter` at which to stop. The default never comes."""

    at: float = math.inf

    @classmethod
    def after(cls, time_limit: object) -> "Deadline":
        """Check a `time_limit` in seconds, which may be None, and start its clock."""
        if time_limit is None or time_limit == math.inf:
            return cls()
        return cls(time.perf_counter() + check_number("time_limit", time_limit, above=0))

    def passed(self) -> bool:
        """Every long loop asks this, so it is also where a task that is not wanted ends."""
        end_if_dismissed()
        return time.perf_counter() >= self.at

    def seconds_left(self) -> float:
        return max(self.at - time.perf_counter(), 0.0)

    def share(self, fraction: float) -> "Deadline":
        """Return the deadline of a step that may take this share of the time left."""
        return Deadline(min(self.at, time.perf_counter() + fraction * self.seconds_left()))

    def __reduce__(self) -> tuple[object, tuple[float]]:
        """Travel to a worker as a time of day, since machines share no other clock."""
        return _at_time_of_day, (self.at - time.perf_counter() + time.time(),)


def _at_time_of_day(seconds: float) -> Deadline:
    return Deadline(seconds - time.time() + time.perf_counter())

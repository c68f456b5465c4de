"""What a suite is made of: cases, the contenders in each, and the stopwatch that times them."""

import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

import psutil

Result = TypeVar("Result")
Scores = dict[str, float]

OURS = "kinlearn"
# It carries `--device` to the process of each contender.
DEVICE_VARIABLE = "KINLEARN_BENCHMARK_DEVICE"


def peak_memory() -> int:
    """Return the most bytes that this process has held so far."""
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


@dataclass
class Stopwatch:
    """Times the steps of one contender: `model = clock("fit", lambda: SVC().fit(X, y))`."""

    seconds: dict[str, list[float]] = field(default_factory=dict)
    peak_bytes: int = 0

    def __call__(self, step: str, action: Callable[[], Result]) -> Result:
        """Run `action` five times and for half a second, but start no run after three seconds."""
        times = self.seconds[step] = []
        total = 0.0
        while True:
            start = time.perf_counter()
            result = action()
            times.append(time.perf_counter() - start)
            total += times[-1]
            if total > 3 or (len(times) >= 5 and total > 0.5):
                # Read here, so that the memory which scoring takes is not counted.
                self.peak_bytes = peak_memory()
                return result
            del result


@dataclass(frozen=True)
class Contender:
    """One library's way through a case. Any whose name does not begin "kinlearn" is a peer.

    `run(data, clock)` imports the library, times each step with `clock`, and returns scores. The
    contender is left out unless the module `needs` is installed, and its process gets `env`.
    """

    name: str
    run: Callable[[Any, Stopwatch], Scores]
    needs: str = "sklearn"
    env: Mapping[str, str] = field(default_factory=dict)

    def under(self, setting: str) -> "Contender":
        """Return this contender with a setting such as "OMP_NUM_THREADS=1" in its environment."""
        variable, _, value = setting.partition("=")
        return replace(self, name=f"{self.name}, {setting}", env={**self.env, variable: value})


@dataclass(frozen=True)
class Case:
    """A problem and its contenders. `load(folder)` gives the data that each of them is handed."""

    name: str
    load: Callable[[Path], Any]
    contenders: Sequence[Contender]

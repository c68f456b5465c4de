"""How many threads and how much memory a call may take."""

import os
from functools import cache
from numbers import Integral

import joblib


def thread_count(n_jobs: int | None) -> int:
    """Return the threads that `n_jobs` stands for.

    `None` and -1 mean every core that the process may use, -2 all but one, and so on. These are
    capped by `OMP_NUM_THREADS`, which joblib sets in its workers.
    """
    if n_jobs is None:
        n_jobs = -1
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}.")
    if n_jobs > 0:
        return min(int(n_jobs), os.cpu_count() or 1)
    cores = _usable_cores()
    cap = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]
    if cap.isdecimal():
        cores = min(cores, int(cap))
    return max(1, cores + 1 + int(n_jobs))


@cache
def _usable_cores() -> int:
    return int(joblib.cpu_count())


def machine_memory() -> int:
    """Return the bytes of memory that this machine has."""
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")


def require_memory(n_bytes: float, what: str) -> None:
    """Refuse at once, with its size, something that cannot fit in this machine."""
    if n_bytes > machine_memory():
        raise MemoryError(
            f"{what} would need {n_bytes / 1e9:,.1f} GB, "
            f"but this machine has {machine_memory() / 1e9:,.1f} GB."
        )

"""How many threads and how much memory a call may take."""

import math
import os
import sys
from collections.abc import Iterator
from functools import cache
from numbers import Integral
from pathlib import Path

import joblib
import psutil

# Where Linux lists a process's control groups, and where it keeps their limits.
_MEMBERSHIPS = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")


def thread_count(n_jobs: int | None) -> int:
    """Return the threads that `n_jobs` stands for.

    `None` and -1 mean every core that the process may use, -2 all but one, and so on. These are
    capped by `OMP_NUM_THREADS`, which joblib sets in its workers.
    """
    if n_jobs is None:
        n_jobs = -1
    elif not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}.")
    if n_jobs > 0:
        return min(int(n_jobs), _usable_cores())
    cores = _usable_cores()
    cap = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if cap.isdecimal():
        cores = min(cores, int(cap))
    return max(1, cores + 1 + int(n_jobs))


@cache
def machine_memory() -> int:
    """Return the bytes of memory that this machine has, or a container's or ulimit's cap."""
    limits = [_numbers(group, "memory.max", "memory.limit_in_bytes") for group in _groups("memory")]
    installed = int(psutil.virtual_memory().total)
    return min([installed, *(limit[0] for limit in limits if limit), *_process_limits()])


def spare_memory() -> int:
    """Return the bytes that this process may still take. A ulimit counts all that it has mapped."""
    used = psutil.Process().memory_info()
    under_ulimit = (limit - used.vms for limit in _process_limits())
    return int(min([machine_memory() - used.rss, *under_ulimit]))


def require_memory(n_bytes: float, what: str) -> None:
    """Refuse at once, with its size, something that cannot fit in this machine."""
    if n_bytes > machine_memory():
        raise MemoryError(
            f"{what} would need {n_bytes / 1e9:,.1f} GB, "
            f"but this process may use {machine_memory() / 1e9:,.1f} GB."
        )


def _process_limits() -> list[int]:
    """Return the caps of `ulimit -v` and `ulimit -d`, where they are set."""
    if sys.platform == "win32":
        return []
    import resource

    limits = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    return [limit for limit in limits if limit != resource.RLIM_INFINITY]


@cache
def _usable_cores() -> int:
    """joblib reads only the outermost group's quota, and a job scheduler sets an inner one."""
    files = "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"
    quotas = [_numbers(group, *files) for group in _groups("cpu")]
    cores = (math.ceil(quota[0] / quota[1]) for quota in quotas if len(quota) == 2)
    return min([int(joblib.cpu_count()), *cores])


def _groups(controller: str) -> Iterator[Path]:
    """Yield the folder of each control group that this process is in, of version 1 or 2."""
    for line in _text(_MEMBERSHIPS).splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            root, group = _GROUPS / controller if controllers else _GROUPS, Path(name.lstrip("/"))
            yield from (root / part for part in (group, *group.parents))


def _numbers(group: Path, *names: str) -> list[int]:
    """Return the numbers in these files. No limit is written as "max" or -1, and so is left out."""
    return [int(word) for name in names for word in _text(group / name).split() if word.isdecimal()]


def _text(path: Path) -> str:
    return path.read_text() if os.access(path, os.R_OK) else ""

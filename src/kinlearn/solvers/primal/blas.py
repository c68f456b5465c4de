"""Keeping BLAS to the threads that were asked for, and to one on small problems.

Its threads wait for each other by spinning. On a busy machine a product that takes microseconds
then takes a whole time slice, and a fit makes thousands of them.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

from kinlearn.resources import thread_count

# A pass over this many entries takes a few milliseconds.
_WORTH_THREADS = 8_000_000

# The setting belongs to the process, so the first fit to arrive makes it and the last undoes it.
_lock = threading.Lock()
_fits: list[None] = []
_setting = ExitStack()


@contextmanager
def blas_threads_for(entries: int, n_jobs: int | None = None) -> Iterator[None]:
    """Give BLAS the threads that a matrix of this many entries is worth, up to `n_jobs`."""
    threads, large = thread_count(n_jobs), entries >= _WORTH_THREADS
    if large and threads >= thread_count(None):
        yield
        return
    with _lock:
        if not _fits:
            _setting.enter_context(
                _libraries().limit(limits=threads if large else 1, user_api="blas")
            )
        _fits.append(None)
    try:
        yield
    finally:
        with _lock:
            _fits.pop()
            if not _fits:
                _setting.close()


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()

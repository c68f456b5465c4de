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

# The setting belongs to the process, and only the thread that made it can undo it. So one fit at a
# time makes it, and any that overlap that fit leave it alone.
_owner = threading.RLock()


@contextmanager
def blas_threads_for(entries: int, n_jobs: int | None = None) -> Iterator[None]:
    """Give BLAS at most the threads that a matrix of this many entries is worth, and `n_jobs`."""
    allowed = thread_count(n_jobs)
    threads = allowed if entries >= _WORTH_THREADS else 1
    with ExitStack() as undo:
        if _owner.acquire(blocking=False):
            undo.callback(_owner.release)
            now = [library.num_threads for library in _libraries().lib_controllers]
            undo.enter_context(_libraries().limit(limits=min([threads, *filter(None, now)])))
        yield


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")

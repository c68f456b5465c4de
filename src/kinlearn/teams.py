"""Independent tasks side by side on threads, which share the cores between them."""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import TypeVar

Task = TypeVar("Task")
Output = TypeVar("Output")

_AHEAD = 4  # the tasks that may wait for each worker


@dataclass
class _Team:
    workers: int
    outer: "_Team | None"
    unfinished: set[int] = field(default_factory=set)
    is_dismissed: bool = False


_team: ContextVar[_Team | None] = ContextVar("team", default=None)
_most_threads: ContextVar[int] = ContextVar("most_threads", default=sys.maxsize)


@contextmanager
def at_most(threads: int) -> Iterator[None]:
    """Hold all the work in this block to a number of threads, even if it has no `n_jobs`."""
    token = _most_threads.set(min(threads, _most_threads.get()))
    try:
        yield
    finally:
        _most_threads.reset(token)


def end_if_dismissed() -> None:
    """End the running task if its caller has given up, as on Ctrl-C."""
    team = _team.get()
    while team is not None:
        if team.is_dismissed:
            raise CancelledError
        team = team.outer


def share_of(threads: int) -> int:
    """Return how many of its threads the running task may use now. The last task gets them all."""
    end_if_dismissed()
    team, threads = _team.get(), min(threads, _most_threads.get())
    while team is not None:
        threads //= max(1, min(team.workers, len(team.unfinished)))
        team = team.outer
    return max(1, threads)


def side_by_side(
    function: Callable[[Task], Output], tasks: Iterable[Task], workers: int
) -> Iterator[Output]:
    """Yield `function(task)` for each task, in order. No result may depend on `share_of`."""
    tasks = iter(tasks)
    first = list(islice(tasks, share_of(workers)))
    if len(first) < 2:
        yield from map(function, chain(first, tasks))
        return
    team = _Team(len(first), _team.get(), set(range(len(first))))

    def run(number: int, task: Task) -> Output:
        _team.set(team)
        try:
            return function(task)
        finally:
            team.unfinished.discard(number)

    pool, pending = ThreadPoolExecutor(team.workers), deque[Future[Output]]()
    try:
        for number, task in enumerate(chain(first, tasks)):
            team.unfinished.add(number)
            pending.append(pool.submit(copy_context().run, run, number, task))
            if len(pending) > _AHEAD * team.workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        team.is_dismissed = True
        pool.shutdown(cancel_futures=True)

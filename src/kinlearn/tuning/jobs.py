"""Independent jobs on shared data, run wherever `joblib.parallel_config` says."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from typing import Generic, TypeVar

from joblib import Parallel, delayed
from joblib.parallel import get_active_backend

from kinlearn.backends.blas import blas_threads_for
from kinlearn.resources import thread_count
from kinlearn.teams import side_by_side

_MOST_NUMBERS, _MOST_WORKERS = 2**21, 8

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Output = TypeVar("Output")


def workers_for(numbers: int, n_jobs: int | None, *, alone: bool) -> int:
    """Return how many fits to run at once. A large one keeps the cores busy, and the memory full.

    They must run `alone` on a GPU, or if they call the user's code, which may not be safe on
    threads.
    """
    is_small = numbers <= _MOST_NUMBERS and not alone
    return min(thread_count(n_jobs), _MOST_WORKERS) if is_small else 1


class Jobs(Generic[Shared]):
    """Runs rounds of jobs that all read the same data.

    By default up to `workers` run at once, on threads that share the cores. joblib would send the
    data to a Dask cluster anew for each round, so it is sent here, once, and the jobs carry a
    reference to it.
    """

    def __init__(self, shared: Shared, workers: int = 1) -> None:
        self.shared, self._workers = shared, workers
        backend, n_jobs = get_active_backend()
        self._client = getattr(backend, "client", None)
        if self._client is not None:
            # Dask keeps short jobs where their data is, so every worker must have it.
            self._sent = self._client.scatter([shared], hash=False, broadcast=True)[0]
        self._is_local = (
            self._client is None and n_jobs in (None, 1) and backend.effective_n_jobs(n_jobs) == 1
        )
        self._return_as = "generator" if backend.supports_return_generator else "list"

    def here(self, job: Callable[[Task], Output], tasks: Sequence[Task]) -> Iterator[Output]:
        """Yield `job(task)` for each task, in order, from this process."""
        workers = min(self._workers, len(tasks))
        with blas_threads_for(0) if workers > 1 else nullcontext():
            yield from side_by_side(job, tasks, workers)

    def map(self, job: Callable[[Shared, Task], Output], tasks: Sequence[Task]) -> Iterator[Output]:
        """Yield `job(shared, task)` for each task, in order."""
        if self._is_local:
            yield from self.here(partial(job, self.shared), tasks)
            return
        if self._client is None:
            parallel = Parallel(return_as=self._return_as)
            yield from parallel(delayed(job)(self.shared, task) for task in tasks)
            return
        from distributed import CancelledError, KilledWorker

        bound = (partial(_with_task, job, task) for task in tasks)
        futures = [self._client.submit(call, self._sent, pure=False) for call in bound]
        for task, future in zip(tasks, futures, strict=True):
            try:
                yield future.result()
            except (CancelledError, KilledWorker):
                # The data was lost with the workers that held it.
                yield job(self.shared, task)


def _with_task(job: Callable[[Shared, Task], Output], task: Task, shared: Shared) -> Output:
    return job(shared, task)

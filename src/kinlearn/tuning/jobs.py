"""Independent jobs on shared data, run wherever `joblib.parallel_config` says."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Generic, TypeVar

from joblib import Parallel, delayed
from joblib.parallel import get_active_backend

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Output = TypeVar("Output")


class Jobs(Generic[Shared]):
    """Runs rounds of jobs that all read the same data.

    By default they run in turn, each on every core. joblib would send the data to a Dask cluster
    anew for each round, so it is sent here, once, and the jobs carry a reference to it.
    """

    def __init__(self, shared: Shared) -> None:
        self.shared = shared
        backend, _ = get_active_backend()
        self._client = getattr(backend, "client", None)
        if self._client is not None:
            # Dask keeps short jobs where their data is, so every worker must have it.
            self._sent = self._client.scatter([shared], hash=False, broadcast=True)[0]
        self._return_as = "generator" if backend.supports_return_generator else "list"

    def map(self, job: Callable[[Shared, Task], Output], tasks: Sequence[Task]) -> Iterator[Output]:
        """Yield `job(shared, task)` for each task, in order."""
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

"""Independent jobs on shared data, run wherever `joblib.parallel_config` says."""

from collections.abc import Callable, Iterable, Iterator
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
        client = getattr(backend, "client", None)
        if client is not None:
            # Dask keeps short jobs where their data is, so every worker must have it.
            shared = client.scatter([shared], hash=False, broadcast=True)[0]
        self._sent = shared
        self._return_as = "generator" if backend.supports_return_generator else "list"

    def map(self, job: Callable[[Shared, Task], Output], tasks: Iterable[Task]) -> Iterator[Output]:
        """Yield `job(shared, task)` for each task, in order."""
        parallel = Parallel(return_as=self._return_as)
        yield from (parallel(delayed(job)(self._sent, task) for task in tasks))

"""Where and in what precision formulas are computed."""

from dataclasses import dataclass

from kinlearn.resources import thread_count


@dataclass(frozen=True)
class Backend:
    threads: int


def backend_for(n_jobs: int | None) -> Backend:
    """Return the back end for an estimator's parameters."""
    return Backend(thread_count(n_jobs))

"""Where, and in what precision, formulas are computed."""

from kinlearn.backends.cpu.backend import CpuBackend
from kinlearn.backends.protocol import Backend
from kinlearn.resources import thread_count

__all__ = ["Backend", "backend_for"]


def backend_for(n_jobs: int | None) -> Backend:
    """Return the back end that an estimator's parameters ask for."""
    return CpuBackend(thread_count(n_jobs))

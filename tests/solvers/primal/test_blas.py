from threadpoolctl import threadpool_info, threadpool_limits

from kinlearn.solvers.primal import blas
from kinlearn.solvers.primal.blas import blas_threads_for


def threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_a_large_problem_keeps_to_n_jobs(monkeypatch):
    monkeypatch.setattr(blas, "thread_count", lambda n_jobs: n_jobs or 2)
    with threadpool_limits(2, "blas"), blas_threads_for(10**9, n_jobs=1):
        assert threads() <= {1}


def test_overlapping_fits_leave_the_blas_threads_as_they_were():
    with threadpool_limits(2, "blas"):
        before, first, second = threads(), blas_threads_for(10), blas_threads_for(10)
        first.__enter__()
        with second:
            first.__exit__(None, None, None)
            assert threads() <= {1}
        assert threads() == before

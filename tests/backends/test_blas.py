from concurrent.futures import ThreadPoolExecutor

from threadpoolctl import threadpool_info, threadpool_limits

from kinlearn.backends import blas
from kinlearn.backends.blas import blas_threads_for


def threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_a_large_problem_keeps_to_n_jobs(monkeypatch):
    monkeypatch.setattr(blas, "thread_count", lambda n_jobs: n_jobs or 2)
    with threadpool_limits(2, "blas"), blas_threads_for(10**9, n_jobs=1):
        assert threads() <= {1}


def test_a_large_problem_keeps_to_a_containers_cores(monkeypatch):
    monkeypatch.setattr(blas, "thread_count", lambda n_jobs: 1)
    with threadpool_limits(2, "blas"), blas_threads_for(10**9):
        assert threads() <= {1}


def test_a_lower_limit_of_the_users_own_stands(monkeypatch):
    monkeypatch.setattr(blas, "thread_count", lambda n_jobs: 2)
    with threadpool_limits(1, "blas"), blas_threads_for(10**9):
        assert threads() <= {1}


def test_fits_that_overlap_in_two_threads_leave_the_blas_threads_as_they_were():
    before, first, second = threads(), blas_threads_for(10), blas_threads_for(10)
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
        one.submit(first.__enter__).result()
        other.submit(second.__enter__).result()
        assert threads() <= {1}
        one.submit(first.__exit__, None, None, None).result()
        other.submit(second.__exit__, None, None, None).result()
    assert threads() == before

"""Threads and memory: what a fit takes, what it gives back, and what happens when there is none."""

import gc
import os
import subprocess
import sys

import joblib
import numpy as np
import psutil
import pytest
from numpy.testing import assert_array_equal
from optimality import blobs
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

from kinlearn import SVC, LandmarkSVC, LogisticRegression, MutualNeighborsClassifier, resources
from kinlearn.resources import machine_memory, require_memory, thread_count

CORES = joblib.cpu_count()
reads_memory = pytest.mark.skipif(
    sys.platform != "linux" or "san.so" in os.environ.get("LD_PRELOAD", ""),
    reason="needs /proc, and an allocator that no sanitizer has replaced",
)


@pytest.mark.parametrize(
    ("cap", "n_jobs", "threads"),
    [
        ("", None, CORES),
        ("", -1, CORES),
        ("", -2, max(1, CORES - 1)),
        ("", 10**6, CORES),
        ("1", None, 1),
        (" 1", None, 1),
        ("1 , 4\n", None, 1),
        ("1,4", -1, 1),
        ("0", None, 1),
        ("many", None, CORES),
    ],
)
def test_thread_count(monkeypatch, cap, n_jobs, threads):
    monkeypatch.setenv("OMP_NUM_THREADS", cap)
    assert thread_count(n_jobs) == threads


@pytest.fixture
def container(tmp_path, monkeypatch):
    """Stand in for the kernel's files on control groups."""

    def forget():
        machine_memory.cache_clear()
        resources._usable_cores.cache_clear()

    def enter(memberships, files):
        for name, text in {"memberships": memberships, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text + "\n")
        forget()

    monkeypatch.setattr(resources, "_MEMBERSHIPS", tmp_path / "memberships")
    monkeypatch.setattr(resources, "_GROUPS", tmp_path)
    monkeypatch.setattr(joblib, "cpu_count", lambda: 64)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    yield enter
    forget()


@pytest.mark.parametrize(
    ("memberships", "files"),
    [
        ("0::/", {"memory.max": "500000000", "cpu.max": "250000 100000"}),
        (
            "0::/job/step",
            {
                "job/memory.max": "500000000",
                "job/step/memory.max": "max",
                "job/cpu.max": "max 100000",
                "job/step/cpu.max": "300000 100000",
            },
        ),
        (
            "4:memory:/docker/1f\n2:cpu,cpuacct:/docker/1f\n1:name=systemd:/",
            {
                "memory/memory.limit_in_bytes": "500000000",
                "cpu/cpu.cfs_quota_us": "300000",
                "cpu/cpu.cfs_period_us": "100000",
            },
        ),
    ],
    ids=["version 2", "nested", "version 1"],
)
def test_a_containers_limits_are_respected(container, memberships, files):
    container(memberships, files)
    assert (thread_count(None), thread_count(32), machine_memory()) == (3, 3, 500_000_000)
    with pytest.raises(MemoryError, match=r"may use 0\.5 GB"):
        require_memory(6e8, "This")


def test_a_container_without_limits_has_the_whole_machine(container):
    unlimited = {
        "memory/memory.limit_in_bytes": "9223372036854771712",
        "cpu/cpu.cfs_quota_us": "-1",
        "cpu/cpu.cfs_period_us": "100000",
    }
    container("4:memory:/\n2:cpu:/", unlimited)
    assert thread_count(None) == 64
    assert machine_memory() == psutil.virtual_memory().total


def test_workers_of_a_grid_search_share_the_cores_and_give_the_same_scores(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    X, y = blobs(600)
    scoring = {"score": "accuracy", "threads": lambda model, X, y: thread_count(model.n_jobs)}
    search = GridSearchCV(SVC(), {"C": [1, 10]}, cv=2, scoring=scoring, refit=False)
    alone = search.fit(X, y).cv_results_
    together = search.set_params(n_jobs=2).fit(X, y).cv_results_
    assert_array_equal(together["mean_test_score"], alone["mean_test_score"])
    assert_array_equal(together["mean_test_threads"], max(1, CORES // 2))


def test_what_cannot_fit_is_refused_with_its_size():
    require_memory(machine_memory(), "This")
    with pytest.raises(MemoryError, match=r"This would need 1,000,000\.0 GB"):
        require_memory(1e15, "This")


# The limit leaves room for the strings, but not for the hundreds of MB that comparing them takes.
OUT_OF_MEMORY = """
import resource
from kinlearn.kernels import Subsequence

kernel = Subsequence(100, normalize=False)
before = kernel(["ab" * 51] * 16)
pages = int(open("/proc/self/statm").read().split()[0])
hard = resource.getrlimit(resource.RLIMIT_AS)[1]
resource.setrlimit(resource.RLIMIT_AS, (pages * resource.getpagesize() + 50 * 2**20, hard))
try:
    kernel(["ab" * 25_000] * 16)
except MemoryError as error:
    print(error, (kernel(["ab" * 51] * 16) == before).all(), sep="\\n")
"""


@reads_memory
def test_a_failed_allocation_in_the_core_is_a_memory_error_and_the_next_call_works():
    done = subprocess.run([sys.executable, "-c", OUT_OF_MEMORY], capture_output=True, text=True)
    assert done.stdout.splitlines() == ["There is not enough memory.", "True"], done.stderr


def resident_bytes():
    gc.collect()
    return psutil.Process().memory_info().rss


@reads_memory
@pytest.mark.parametrize(
    "model",
    [SVC(), LandmarkSVC(landmarks=20), LogisticRegression(), MutualNeighborsClassifier(5)],
    ids=lambda model: type(model).__name__,
)
def test_memory_is_flat_over_many_fits(model):
    X, y = blobs(300, width=60)
    sizes = []
    for _ in range(4):
        for _ in range(20):
            clone(model).fit(X, y).predict(X)
        sizes.append(resident_bytes())
    # A leak shows in every round, and the allocator's own growth only in some.
    assert np.diff(sizes).min() < X.nbytes

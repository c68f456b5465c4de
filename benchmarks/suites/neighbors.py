"""Exact search for 10 neighbours, build plus query.

Peers that take float32 are handed it ready made, although their answers are then not exact in
float64. Trees sit out where there are hundreds of columns, and scans where there are a million
rows: each would take minutes.
"""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.preprocessing import scale

from benchmarks import datasets
from benchmarks.case import OURS, Case, Contender, Scores, Stopwatch
from kinlearn._core import supported

K = 10
Rows = tuple[np.ndarray, np.ndarray]


def estimator(module: str, X: Any, queries: Any, **options: Any) -> np.ndarray:
    search = import_module(module).NearestNeighbors(n_neighbors=K, n_jobs=-1, **options)
    return search.fit(X).kneighbors(queries)[0]


def scipy_tree(X: Any, queries: Any) -> np.ndarray:
    from scipy.spatial import cKDTree

    return cKDTree(X, balanced_tree=False).query(queries, K, workers=-1)[0]


def pykdtree(X: Any, queries: Any) -> np.ndarray:
    from pykdtree.kdtree import KDTree

    return KDTree(X).query(queries, K)[0]


def faiss_flat(X: Any, queries: Any) -> np.ndarray:
    import faiss

    index = faiss.IndexFlatL2(X.shape[1])
    index.add(X)
    return np.sqrt(np.maximum(index.search(queries, K)[0], 0))


def contender(
    name: str, search: Callable[..., np.ndarray], needs: str, **options: Any
) -> Contender:
    def run(rows: Rows, clock: Stopwatch) -> Scores:
        dtype = name[-7:] if name.endswith(("float32", "float64")) else rows[0].dtype
        X, queries = (part.astype(dtype, copy=False) for part in rows)
        search(X[:300], queries[:100])  # Imports are not timed.
        distances = clock("search", lambda: search(X, queries))
        return {"Mean distance": distances.mean(dtype=np.float64)}

    return Contender(name, run, needs, **options)


def intelex(algorithm: str) -> list[Contender]:
    search = partial(estimator, "sklearnex.neighbors", algorithm=algorithm)
    return [contender(f"intelex {dtype}", search, "sklearnex") for dtype in ("float32", "float64")]


ALWAYS = [
    contender(OURS, partial(estimator, "kinlearn"), "kinlearn"),
    contender("scikit-learn", partial(estimator, "sklearn.neighbors"), "sklearn"),
]
TREES = [
    contender("cKDTree", scipy_tree, "scipy"),
    contender("pykdtree float32", pykdtree, "pykdtree"),
    contender("pykdtree float64", pykdtree, "pykdtree"),
]
# The BLAS inside faiss may not know a recent processor, and then leaves its widest vectors unused.
CORE_TYPE = {"avx512": "SkylakeX", "avx2": "Haswell"}.get(supported[-1])
FAISS = contender(
    "faiss float32", faiss_flat, "faiss", env={"OPENBLAS_CORETYPE": CORE_TYPE} if CORE_TYPE else {}
)


def cube(folder: Path) -> Rows:
    X = np.random.default_rng(0).random((1_000_000, 3))
    return X, X


def california(folder: Path) -> Rows:
    X = scale(datasets.table(folder, "california")[0])
    return X, X


def ijcnn1(folder: Path) -> Rows:
    data = datasets.published_split(folder, "ijcnn1")
    return data.X, data.X_test[:20_000]


def fashion(folder: Path) -> Rows:
    data = datasets.fashion(folder)
    return data.X, data.X_test


def noise(folder: Path) -> Rows:
    """No direction matters more than another, so nothing can be pruned."""
    rows = np.random.default_rng(0).normal(size=(55_000, 128))
    return rows[:50_000], rows[50_000:]


CASES = [
    Case("cube-1000000x3", cube, [*ALWAYS, *TREES, *intelex("kd_tree")]),
    Case("california-self", california, [*ALWAYS, *TREES, FAISS, *intelex("auto")]),
    Case("ijcnn1-20000", ijcnn1, [*ALWAYS, *TREES, FAISS, *intelex("brute")]),
    Case("fashion-test", fashion, [*ALWAYS, FAISS, *intelex("brute")]),
    Case("noise-50000x128", noise, [*ALWAYS, FAISS, *intelex("brute")]),
]

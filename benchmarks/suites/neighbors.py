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
from kinlearn._core import instruction_set

K = 10
FAISS_SETTINGS = {
    "avx512": {"OPENBLAS_CORETYPE": "SkylakeX"},
    "avx2": {"OPENBLAS_CORETYPE": "Haswell", "FAISS_SIMD_LEVEL": "AVX2"},
}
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


def flat_index(X: Any, metric: int) -> Any:
    return import_module("faiss").IndexFlat(X.shape[1], metric)


def panorama_index(X: Any, metric: int) -> Any:
    """It drops a row once its first columns rule it out, so a rotation puts the widest first.

    That centres the rows, so it ranks by distance even where the metric is the inner product.
    """
    width = X.shape[1]
    index = import_module("faiss").index_factory(
        width, f"PCA{width},FlatL2Panorama{min(width // 2, 8)}"
    )
    index.train(np.ascontiguousarray(X[:: 1 + len(X) // 4096]))
    return index


def faiss_search(
    make_index: Callable[..., Any], options: dict[str, Any], X: Any, queries: Any
) -> np.ndarray:
    import faiss

    metric = options.get("metric", "euclidean")
    if metric == "cosine":
        X, queries = X.copy(), queries.copy()
        faiss.normalize_L2(X)
        faiss.normalize_L2(queries)
    kinds = {"euclidean": "L2", "manhattan": "L1", "cosine": "INNER_PRODUCT"}
    index = make_index(X, getattr(faiss, f"METRIC_{kinds[metric]}"))
    index.add(X)
    if "radius" in options:
        found = index.range_search(queries, options["radius"] ** 2)[1]
    else:
        found = index.search(queries, options["n_neighbors"])[0]
    if metric == "cosine":
        return found / 2 if index.metric_type == faiss.METRIC_L2 else 1 - found
    return found if metric == "manhattan" else np.sqrt(np.maximum(found, 0))


def contender(
    name: str, search: Callable[..., np.ndarray], needs: str, **options: Any
) -> Contender:
    def run(rows: Rows, clock: Stopwatch) -> Scores:
        dtype = name[-7:] if name.endswith(("float32", "float64")) else rows[0].dtype
        X, queries = (part.astype(dtype, copy=False) for part in rows)
        search(X[:1000], queries[:100])  # Imports are not timed.
        distances = clock("search", lambda: search(X, queries))
        if distances.dtype == object:
            distances = np.concatenate(distances)
        return {"Mean distance": distances.mean(dtype=np.float64)}

    return Contender(name, run, needs, **options)


def intelex(algorithm: str) -> list[Contender]:
    search = partial(estimator, "sklearnex.neighbors", algorithm=algorithm)
    return [contender(f"intelex {dtype}", search, "sklearnex") for dtype in ("float32", "float64")]


def faiss_peers(**options: Any) -> list[Contender]:
    """faiss gets the instruction set that kinlearn does, whatever its own BLAS would choose."""
    env = FAISS_SETTINGS.get(instruction_set, {})
    indexes = {"faiss float32": flat_index}
    if options.get("metric") != "manhattan":
        indexes["faiss Panorama float32"] = panorama_index
    return [
        contender(name, partial(faiss_search, make_index, options), "faiss", env=env)
        for name, make_index in indexes.items()
    ]


ALWAYS = [
    contender(OURS, partial(estimator, "kinlearn"), "kinlearn"),
    contender("scikit-learn", partial(estimator, "sklearn.neighbors"), "sklearn"),
]
TREES = [
    contender("cKDTree", scipy_tree, "scipy"),
    contender("pykdtree float32", pykdtree, "pykdtree"),
    contender("pykdtree float64", pykdtree, "pykdtree"),
]
FAISS = faiss_peers(n_neighbors=K)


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
    Case("california-self", california, [*ALWAYS, *TREES, *FAISS, *intelex("auto")]),
    Case("ijcnn1-20000", ijcnn1, [*ALWAYS, *TREES, *FAISS, *intelex("brute")]),
    Case("fashion-test", fashion, [*ALWAYS, *FAISS, *intelex("brute")]),
    Case("noise-50000x128", noise, [*ALWAYS, *FAISS, *intelex("brute")]),
]

"""Other searches, build plus query: cosine, long lists, Manhattan, a radius, and tied rows."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.preprocessing import scale

from benchmarks import datasets
from benchmarks.case import OURS, Case, Contender
from benchmarks.suites.neighbors import FAISS, Rows, contender


def estimator(module: str, options: dict[str, Any], X: Any, queries: Any) -> np.ndarray:
    search = import_module(module).NearestNeighbors(n_jobs=-1, **options).fit(X)
    if "radius" in options:
        return np.concatenate(search.radius_neighbors(queries)[0])
    return search.kneighbors(queries)[0]


def faiss_flat(options: dict[str, Any], X: Any, queries: Any) -> np.ndarray:
    import faiss

    metric = options.get("metric", "euclidean")
    kinds = {"euclidean": "L2", "manhattan": "L1", "cosine": "INNER_PRODUCT"}
    index = faiss.IndexFlat(X.shape[1], getattr(faiss, f"METRIC_{kinds[metric]}"))
    if metric == "cosine":
        X, queries = X.copy(), queries.copy()
        faiss.normalize_L2(X)
        faiss.normalize_L2(queries)
    index.add(X)
    if "radius" in options:
        return np.sqrt(np.maximum(index.range_search(queries, options["radius"] ** 2)[1], 0))
    found = index.search(queries, options["n_neighbors"])[0]
    return {"euclidean": np.sqrt(np.abs(found)), "manhattan": found, "cosine": 1 - found}[metric]


def case(name: str, load: Callable[[Path], Rows], dtype: str = "", **options: Any) -> Case:
    def library(title: str, module: str) -> Contender:
        return contender(title, partial(estimator, module, options), module.partition(".")[0])

    peers = [
        library(f"scikit-learn{dtype}", "sklearn.neighbors"),
        library("intelex float32", "sklearnex.neighbors"),
        contender(FAISS.name, partial(faiss_flat, options), "faiss", env=FAISS.env),
    ]
    return Case(name, load, [library(OURS, "kinlearn"), *peers])


def embeddings(folder: Path) -> Rows:
    data = datasets.embeddings(folder)
    return data.X, data.X_test


def noise(folder: Path) -> Rows:
    rows = np.random.default_rng(0).normal(size=(32_000, 64))
    return rows[:30_000], rows[30_000:]


def magic(folder: Path) -> Rows:
    X = scale(datasets.table(folder, "magic")[0])
    return X, X


def one_hot(jitter: float, folder: Path) -> Rows:
    """Twelve columns of eight words each. Without jitter, most distances are tied."""
    random = np.random.default_rng(0)
    rows = np.eye(8)[random.integers(8, size=(32_000, 12))].reshape(32_000, -1)
    rows += jitter * random.normal(size=rows.shape)
    return rows[:30_000], rows[30_000:]


CASES = [
    case("embeddings-cosine", embeddings, " float32", metric="cosine", n_neighbors=10),
    case("embeddings-k200", embeddings, " float32", n_neighbors=200),
    case("manhattan-64", noise, metric="manhattan", n_neighbors=10),
    case("magic-radius", magic, radius=1.2),
    case("one-hot-tied", partial(one_hot, 0.0), n_neighbors=10),
    case("one-hot-untied", partial(one_hot, 0.05), n_neighbors=10),
]

"""Other searches, build plus query: cosine, long lists, Manhattan, radii, and tied rows."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.preprocessing import scale

from benchmarks import datasets
from benchmarks.case import OURS, Case, Contender
from benchmarks.suites.neighbors import Rows, contender, faiss_peers


def estimator(module: str, options: dict[str, Any], X: Any, queries: Any) -> np.ndarray:
    search = import_module(module).NearestNeighbors(n_jobs=-1, **options).fit(X)
    if "radius" in options:
        return search.radius_neighbors(queries)[0]
    return search.kneighbors(queries)[0]


def case(name: str, load: Callable[[Path], Rows], dtype: str = "", **options: Any) -> Case:
    def library(title: str, module: str) -> Contender:
        return contender(title, partial(estimator, module, options), module.partition(".")[0])

    peers = [
        library(f"scikit-learn{dtype}", "sklearn.neighbors"),
        library("intelex float32", "sklearnex.neighbors"),
        *faiss_peers(**options),
    ]
    return Case(name, load, [library(OURS, "kinlearn"), *peers])


def embeddings(folder: Path) -> Rows:
    data = datasets.embeddings(folder)
    return data.X, data.X_test


def noise(width: int, n_queries: int, folder: Path) -> Rows:
    rows = np.random.default_rng(0).normal(size=(30_000 + n_queries, width))
    return rows[:30_000], rows[30_000:]


def thumbnails(folder: Path) -> Rows:
    """Fashion-MNIST without its border, averaged down to 6 x 6 pixels."""
    data = datasets.fashion(folder, 30_000)

    def shrunk(images: np.ndarray) -> np.ndarray:
        inner = images.reshape(-1, 28, 28)[:, 2:-2, 2:-2]
        return inner.reshape(-1, 6, 4, 6, 4).mean(axis=(2, 4)).reshape(-1, 36)

    return shrunk(data.X), shrunk(data.X_test)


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
    case("manhattan-64", partial(noise, 64, 2000), metric="manhattan", n_neighbors=10),
    case("magic-radius", magic, radius=1.2),
    case("thumbnails-radius", thumbnails, radius=0.5),
    case("noise-radius", partial(noise, 36, 10_000), radius=5.8),
    case("embeddings-radius", embeddings, " float32", radius=0.42),
    case("one-hot-tied", partial(one_hot, 0.0), n_neighbors=10),
    case("one-hot-untied", partial(one_hot, 0.05), n_neighbors=10),
]

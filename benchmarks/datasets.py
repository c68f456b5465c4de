"""The public data sets, as the benchmarks use them.

The data folder holds a9a, california, ijcnn1, letter and magic as `NAME.npz`, each with `X`, `y`
and, where a split is published, `n_train`. It holds `splice.tsv` and `sms_spam.tsv` as lines of
label, tab, text. Fashion-MNIST's four gzipped IDX files are read from its `fashion-mnist`
subfolder, or else from Debian's package `dataset-fashion-mnist`. `benchmarks.embed` makes
`embeddings.npz` from them.
"""

import gzip
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.preprocessing import StandardScaler

DEBIAN_FASHION = Path("/usr/share/datasets/fashion-mnist")


@dataclass(frozen=True)
class Split:
    """Training rows and test rows."""

    X: Any
    y: np.ndarray
    X_test: Any
    y_test: np.ndarray

    def head(self, train: int | None = None, test: int | None = None) -> "Split":
        """Keep the first rows of each part."""
        return Split(self.X[:train], self.y[:train], self.X_test[:test], self.y_test[:test])

    def standardised(self) -> "Split":
        """Give each training column mean 0 and variance 1."""
        scale = StandardScaler().fit(self.X).transform
        return replace(self, X=scale(self.X), X_test=scale(self.X_test))


def shuffled_split(X: Any, y: np.ndarray, n_train: int) -> Split:
    """Draw `n_train` rows for training, always the same ones."""
    train, test = np.split(np.random.default_rng(0).permutation(len(y)), [n_train])
    return Split(X[train], y[train], X[test], y[test])


def table(folder: Path, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Return `X` in float64, with each gap filled by its column's median, and `y`."""
    with np.load(folder / f"{name}.npz") as arrays:
        X, y = np.ascontiguousarray(arrays["X"], dtype=np.float64), arrays["y"]
    rows, columns = np.nonzero(np.isnan(X))
    if len(rows):
        X[rows, columns] = np.nanmedian(X, axis=0)[columns]
    # Not every peer takes labels that are text.
    return X, np.unique(y, return_inverse=True)[1] if y.dtype.kind == "U" else y


def published_split(folder: Path, name: str) -> Split:
    """Return a9a, ijcnn1 or letter, split as its authors did."""
    X, y = table(folder, name)
    with np.load(folder / f"{name}.npz") as arrays:
        n = int(arrays["n_train"])
    return Split(X[:n], y[:n], X[n:], y[n:])


def magic(folder: Path, n_train: int = 15_000) -> Split:
    """Return magic, shuffled and unscaled."""
    return shuffled_split(*table(folder, "magic"), n_train)


def california(folder: Path) -> Split:
    """Return California housing, shuffled, with `X` and `y` standardised."""
    X, y = table(folder, "california")
    return shuffled_split(X, (y - y.mean()) / y.std(), 16_000).standardised()


def fashion(folder: Path, n_train: int | None = None, classes: Any = range(10)) -> Split:
    """Return the first Fashion-MNIST images of these classes, with pixels from 0 to 1."""
    source = folder / "fashion-mnist" if (folder / "fashion-mnist").exists() else DEBIAN_FASHION

    def read(name: str, header: int) -> np.ndarray:
        return np.frombuffer(gzip.decompress((source / name).read_bytes()), np.uint8, offset=header)

    def part(prefix: str, count: int | None) -> tuple[np.ndarray, np.ndarray]:
        images = read(f"{prefix}-images-idx3-ubyte.gz", 16).reshape(-1, 784)
        labels = read(f"{prefix}-labels-idx1-ubyte.gz", 8)
        kept = np.flatnonzero(np.isin(labels, classes))[:count]
        return images[kept] / 255, labels[kept].astype(np.int64)

    return Split(*part("train", n_train), *part("t10k", None))


def embeddings(folder: Path) -> Split:
    """Return 25,000 float32 embeddings of images to train on, and 5,000 to test on."""
    with np.load(folder / "embeddings.npz") as arrays:
        X, y = arrays["X"], arrays["y"]
    return Split(X[:25_000], y[:25_000], X[25_000:], y[25_000:])


def texts(folder: Path, name: str) -> Split:
    """Return splice or sms_spam as arrays of `str`, split 75 to 25 at random."""
    lines = (folder / f"{name}.tsv").read_text(encoding="utf-8").rstrip("\n").split("\n")
    labels, strings = zip(*(line.split("\t", 1) for line in lines), strict=True)
    return shuffled_split(np.array(strings, dtype=object), np.array(labels), len(lines) * 3 // 4)

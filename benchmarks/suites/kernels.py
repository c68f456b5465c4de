"""Square kernel matrices.

strkernels sums its spectrum and subsequence kernels over every length up to the one given, so
their mean values differ from kinlearn's.
"""

from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import datasets
from benchmarks.case import OURS, Case, Contender, Scores, Stopwatch


def histograms(folder: Path) -> np.ndarray:
    images = datasets.fashion(folder, 3000).X
    return images / images.sum(axis=1, keepdims=True)


def splice(count: int, folder: Path) -> list[str]:
    return list(datasets.texts(folder, "splice").X[:count])


def ours(name: str, parameters: dict[str, Any], rows: Any, clock: Stopwatch) -> Scores:
    kernel = getattr(import_module("kinlearn.kernels"), name)(**parameters)
    return {"Mean value": clock("matrix", lambda: kernel(rows)).mean()}


def additive_chi2(rows: np.ndarray, clock: Stopwatch) -> Scores:
    from sklearn.metrics.pairwise import additive_chi2_kernel

    return {"Mean value": 1 + 2 * clock("matrix", lambda: additive_chi2_kernel(rows)).mean()}


def strkernels(name: str, parameters: dict[str, Any], rows: Any, clock: Stopwatch) -> Scores:
    kernel = getattr(import_module("strkernels"), f"{name}StringKernel")(**parameters)
    return {"Mean value": clock("matrix", lambda: kernel(rows, rows)).mean()}


def _string_case(name: str, count: int, parameters: dict[str, Any], **theirs: Any) -> Case:
    peer = Contender("strkernels", partial(strkernels, name, theirs), "strkernels")
    contenders = [Contender(OURS, partial(ours, name, parameters)), peer]
    return Case(f"{name}-{count}", partial(splice, count), contenders)


CASES = [
    Case(
        "ChiSquare-3000",
        histograms,
        [Contender(OURS, partial(ours, "ChiSquare", {})), Contender("scikit-learn", additive_chi2)],
    ),
    _string_case("Spectrum", 200, {"length": 5}, order=5),
    _string_case("Subsequence", 300, {"length": 4, "decay": 0.5}, maxlen=4, ssk_lambda=0.5),
    _string_case("WeightedDegree", 1000, {"degree": 5}, degree=5),
]

"""Draws the SVM suite's fit times from saved figures: `python -m benchmarks.chart OUT.svg`."""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks import results
from benchmarks.case import OURS

# Each library is shown at the best of the contenders whose names begin with its own.
MARKERS = {OURS: "o", "intelex": "s", "scikit-learn": "^", "LIBSVM": "D"}


def draw(suite: results.SuiteResults) -> Figure:
    figure = Figure(figsize=(8, 1.2 + 0.38 * len(suite)), layout="constrained")
    axes = figure.subplots()
    times = [results.median_seconds(case, "fit") for case in suite.values()]
    for library, marker in MARKERS.items():
        best = [
            min((case[name] for name in case if name.startswith(library)), default=np.nan)
            for case in times
        ]
        axes.plot(best, list(suite), marker, label=library, markersize=9 if library == OURS else 6)
    axes.set(xscale="log", xlabel="Seconds to fit a Gaussian SVM (further left is faster)")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.invert_yaxis()
    axes.grid(alpha=0.3)
    figure.legend(loc="outside upper center", ncols=len(MARKERS), frameon=False)
    return figure


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--json", type=Path, default=results.DEFAULT_PATH)
    options = parser.parse_args()
    draw(results.read(options.json)["svm"]).savefig(options.output, dpi=120)

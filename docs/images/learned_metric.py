"""Draws the picture of learned-metric.md into this folder."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from kinlearn import LearnedMetric, plot

random = np.random.default_rng(0)
X = pd.DataFrame({"area": random.lognormal(4.3, 0.6, 2000), "age": random.uniform(0, 80, 2000)})
X["floor"], X["noise"] = random.integers(0, 12, 2000), random.normal(size=2000)
y = np.log(X.area) + 0.8 * (X.age < 20) + 0.5 * (X.floor > 0) + 0.1 * random.normal(size=2000)

figure = Figure(figsize=(9, 2.4), layout="constrained")
plot.learned_curves(LearnedMetric().fit(X, y), figure.subplots())
figure.savefig(Path(__file__).with_name("learned-curves.png"), dpi=100)

import numpy as np
import pandas as pd
import pytest

from kinlearn.evaluation import held_out
from kinlearn.streaming import survey


@pytest.fixture(autouse=True)
def _small_sample(monkeypatch):
    """A few thousand rows are then far more than the sample holds."""
    monkeypatch.setattr(survey, "MOST_DRAWN", 900)
    monkeypatch.setattr(held_out, "RESAMPLES", 3)


@pytest.fixture(scope="session")
def hills():
    """Return a maker of frames whose `height` follows `a`, `b` and `soil`, with noise of 0.3."""

    def make(n_rows, seed=0):
        random = np.random.default_rng(seed)
        frame = pd.DataFrame(random.uniform(0, 3, (n_rows, 3)), columns=["a", "b", "unrelated"])
        frame["soil"] = random.choice(["clay", "sand"], n_rows)
        truth = np.sin(2 * frame.a) * frame.b + (frame.soil == "clay")
        return frame.assign(height=truth + 0.3 * random.normal(size=n_rows))

    return make

import pytest

from kinlearn.ridge.local import bounded, full, landmarks


@pytest.fixture
def small_cells(monkeypatch):
    """Give a thousand rows as many cells as a large table has, and leave them work to do."""
    monkeypatch.setattr(full, "_EXACT_UP_TO", 200)
    monkeypatch.setattr(full, "_CELL_SIZES", (200, 200))
    monkeypatch.setattr(full, "_RUN", 400)
    monkeypatch.setattr(landmarks, "_FEWEST", 20)
    monkeypatch.setattr(landmarks, "_MOST", 20)
    monkeypatch.setattr(landmarks, "_RUN", 256)
    monkeypatch.setattr(bounded, "_LANDMARKS_ONLY_UP_TO", 60)
    monkeypatch.setattr(bounded, "_CELL_SIZE", 40)
    monkeypatch.setattr(bounded, "_CHUNK", 900)
    monkeypatch.setattr(bounded, "_RUN", 100)

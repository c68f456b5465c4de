"""The reasons for a prediction: how far each column moved it."""

from kinlearn.reasons.explanation import Explanation

__all__ = ["Explanation"]

"""Pictures of fitted models. They need Matplotlib, which is the `plot` extra.

Each function draws on the Matplotlib axes that it is given, or on new ones, and returns them.
"""

try:
    from kinlearn.plot.boundary import decision_boundary
    from kinlearn.plot.explanation import reasons
    from kinlearn.plot.metric import learned_curves
    from kinlearn.plot.tuning import error_against_k, hubness_histogram, score_map
except ModuleNotFoundError as error:
    if error.name != "matplotlib":
        raise
    raise ImportError("kinlearn.plot needs Matplotlib: pip install matplotlib") from error

__all__ = [
    "decision_boundary",
    "error_against_k",
    "hubness_histogram",
    "learned_curves",
    "reasons",
    "score_map",
]

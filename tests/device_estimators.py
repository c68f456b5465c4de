"""The estimators that have `device=`, and one way to ask any of them for an answer."""

from scipy import sparse

import kinlearn

_NAMED = [getattr(kinlearn, name) for name in kinlearn.__all__]
TAKE_A_DEVICE = [
    kind for kind in _NAMED if hasattr(kind, "fit") and "device" in kind().get_params()
]
_SETTINGS = {"cv": 2, "Cs": [1], "gammas": [0.1], "landmarks": 20, "random_state": 0, "tol": 1e-8}
_SETTINGS |= {"radius": 9, "families": ["knn"], "novelty": True}


def quick_settings(kind):
    return {name: _SETTINGS[name] for name in _SETTINGS.keys() & kind().get_params()}


def answers(model, X):
    methods = "decision_function", "predict", "transform", "kneighbors"
    found = next(getattr(model, name) for name in methods if hasattr(model, name))(X)
    return found.toarray() if sparse.issparse(found) else found

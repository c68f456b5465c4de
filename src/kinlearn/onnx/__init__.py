"""Models as ONNX graphs, which compute in float64. It needs the `onnx` extra.

`export` takes an `AutoClassifier` or an `AutoRegressor`. Importing this module also registers the
other models with skl2onnx, whose graphs answer in the type of their input. Such a classifier gives
its labels, and its probabilities or, if it has none, its decision values.

Examples
--------
>>> import numpy as np
>>> from skl2onnx import to_onnx
>>> from kinlearn import SVC
>>> X = np.array([[0.0], [1.0]])
>>> [output.name for output in to_onnx(SVC().fit(X, [0, 1]), X[:1]).graph.output]
['label', 'scores']
"""

try:
    from kinlearn.onnx.automatic import export
    from kinlearn.onnx.registry import register
except ModuleNotFoundError as error:
    if error.name not in ("onnx", "skl2onnx"):
        raise
    raise ImportError("kinlearn.onnx needs skl2onnx: pip install skl2onnx") from error

__all__ = ["export"]

register()

"""Importing this registers kinlearn's models with skl2onnx. It needs the `onnx` extra.

A graph computes in float64, and gives its values in the type of its input. A classifier has two
outputs: its labels, and its probabilities or, if it has none, its decision values.

Examples
--------
>>> import numpy as np
>>> from skl2onnx import to_onnx
>>> from kinlearn import SVC
>>> X = np.array([[0.0], [1.0]])
>>> [output.name for output in to_onnx(SVC().fit(X, [0, 1]), X[:1]).graph.output]
['label', 'scores']
"""

from kinlearn.onnx.registry import register

register()

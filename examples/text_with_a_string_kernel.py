"""Guess which module of Python's standard library a docstring comes from.

The spectrum kernel compares strings by the short substrings that they share, so there is no
tokeniser and no feature matrix: the SVM takes a list of strings.
"""

import ast
import asyncio.base_events
import inspect
import logging
import tarfile

from sklearn.model_selection import GridSearchCV, train_test_split

from kinlearn import SVC
from kinlearn.kernels import Spectrum

module_of = {
    docstring: module.__name__
    for module in (asyncio.base_events, logging, tarfile)
    for node in ast.walk(ast.parse(inspect.getsource(module)))
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
    and (docstring := ast.get_docstring(node))
}
texts, labels = list(module_of), list(module_of.values())
train, test, y_train, y_test = train_test_split(texts, labels, stratify=labels, random_state=0)

search = GridSearchCV(SVC(kernel=Spectrum(), C=10), {"kernel__length": [2, 3, 4, 5]}, cv=3)
search.fit(train, y_train)

print(f"{len(train)} docstrings; the best kernel is {search.best_estimator_.kernel}")
print(f"accuracy on {len(test)} others: {search.score(test, y_test):.2f}")
for query in ["Extract every member of the archive.", "Log a message at this level."]:
    print(f"{query!r} sounds like {search.predict([query])[0]}")

"""SVMs on text: TF-IDF features, and string kernels."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks import datasets
from benchmarks.case import OURS, Case, Contender, Scores, Stopwatch
from benchmarks.datasets import Split
from benchmarks.machines import Machine


def tfidf(folder: Path) -> Split:
    """Words and pairs of words."""
    data = datasets.texts(folder, "sms_spam")
    features = TfidfVectorizer(ngram_range=(1, 2)).fit(data.X).transform
    return replace(data, X=features(data.X), X_test=features(data.X_test))


def string_machine(kernel: str, data: Split, clock: Stopwatch) -> Scores:
    from kinlearn import SVC

    model = clock("fit", lambda: SVC(kernel=kernel).fit(data.X, data.y))
    predicted = clock("predict", lambda: model.predict(data.X_test))
    return {"Test score": (predicted == data.y_test).mean()}


def _string_case(name: str, kernel: str) -> Case:
    ours = Contender(OURS, partial(string_machine, kernel))
    return Case(f"{name}-{kernel}", partial(datasets.texts, name=name), [ours])


MACHINE = Machine(C=1)

CASES = [
    Case(
        "sms_spam-tfidf",
        tfidf,
        [Contender(OURS, MACHINE.kinlearn), Contender("scikit-learn", MACHINE.scikit_learn)],
    ),
    _string_case("sms_spam", "spectrum"),
    _string_case("splice", "weighted_degree"),
]

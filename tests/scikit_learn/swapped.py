"""A pytest plugin that runs scikit-learn's own tests on kinlearn's classes: `make test-drop-in`.

Only the tests that fit one of those classes are counted. The run fails if one of them fails for a
reason that `known_failures.py` does not give.
"""

from collections import Counter
from functools import wraps
from importlib import import_module

import pytest
from known_failures import KNOWN

GROUPS = [("test_svm", "test_sparse"), ("test_neighbors", "test_lof"), ("test_kernel_ridge",)]
LINES = pytest.StashKey()

fits, outcomes = [], {}


def counted(fit):
    @wraps(fit)
    def counting(*arguments, **options):
        fits.append(fit)
        return fit(*arguments, **options)

    return counting


def pytest_configure():
    for module in ("svm", "neighbors", "kernel_ridge", "linear_model"):
        ours, theirs = import_module(f"kinlearn.{module}"), import_module(f"sklearn.{module}")
        for name in set(ours.__all__) & set(dir(theirs)):
            setattr(theirs, name, kind := getattr(ours, name))
            if isinstance(kind, type):
                kind.fit = counted(kind.fit)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if call.when == "setup":
        fits.clear()
    elif call.when == "call" and fits and not (report.skipped or hasattr(report, "wasxfail")):
        outcomes[item.path.stem, item.name] = report.passed
    return report


def pytest_sessionfinish(session):
    session.config.stash[LINES] = lines = []
    for files in GROUPS:
        own = [passed for (file, _), passed in outcomes.items() if file in files]
        lines.append(f"{' and '.join(files)}: {sum(own)} of {len(own)} pass.")
    reasons = Counter(reason(*test) for test, passed in outcomes.items() if not passed)
    lines += [f"{count:4} {why}" for why, count in reasons.items()]
    session.exitstatus = int(not outcomes or not reasons.keys() <= KNOWN.keys())


def reason(file, name):
    for why, starts in KNOWN.items():
        if name.removeprefix("test_").startswith(tuple(starts.split())):
            return why
    return f"UNEXPLAINED: {file}::{name}"


def pytest_terminal_summary(terminalreporter, config):
    for line in config.stash[LINES]:
        terminalreporter.write_line(line)

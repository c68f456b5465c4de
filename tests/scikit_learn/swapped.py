"""A pytest plugin that runs scikit-learn's own tests on kinlearn's classes: `make test-drop-in`.

Only the tests that fit one of those classes are counted. The run fails if too few of them pass, or
if one fails for a reason that `known_failures.py` does not give.
"""

import re
from collections import defaultdict
from functools import wraps
from importlib import import_module

import pytest
from known_failures import KNOWN

# Groups of scikit-learn's test files, and the share of each that must pass.
GOALS = {
    ("test_svm", "test_sparse"): 0.85,
    ("test_neighbors", "test_lof"): 0.8,
    ("test_kernel_ridge",): 0.9,
}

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
    is_good, reasons = True, defaultdict(int)
    for files, goal in GOALS.items():
        own = [passed for (file, _), passed in outcomes.items() if file in files]
        is_good &= bool(own) and sum(own) >= goal * len(own)
        lines.append(
            f"{' and '.join(files)}: {sum(own)} of {len(own)} pass (the goal is {goal:.0%})."
        )
    for (file, name), passed in outcomes.items():
        if not passed:
            known = (
                why
                for why, patterns in KNOWN.items()
                if any(re.match(f"test_{p}", name) for p in patterns)
            )
            reasons[why := next(known, None) or f"UNEXPLAINED: {file}::{name}"] += 1
            is_good &= not why.startswith("UNEXPLAINED")
    lines += [f"{count:4} {why}" for why, count in reasons.items()]
    session.exitstatus = int(not is_good)


def pytest_terminal_summary(terminalreporter, config):
    for line in config.stash[LINES]:
        terminalreporter.write_line(line)

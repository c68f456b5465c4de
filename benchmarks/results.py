"""The raw figures, kept as JSON by suite, case and contender, and the ratios read off them."""

import json
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.case import OURS

DEFAULT_PATH = Path("build/benchmark.json")
FASTEST_PEER = "fastest peer"

Figures = dict[str, Any]
CaseResults = dict[str, Figures]
SuiteResults = dict[str, CaseResults]


def read(path: Path) -> dict[str, SuiteResults]:
    """Return the results of earlier runs."""
    return json.loads(path.read_text()) if path.exists() else {}


def record(path: Path, suite: str, case: str, contender: str, figures: Figures) -> None:
    """Add one contender's figures to the file, in place of any that it had."""
    results = read(path)
    results.setdefault(suite, {}).setdefault(case, {})[contender] = figures
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".draft")
    draft.write_text(json.dumps(results))
    draft.replace(path)


def median_seconds(case: CaseResults, step: str) -> dict[str, float]:
    """Return the time of each contender that took this step."""
    return {
        name: median(figures["seconds"][step])
        for name, figures in case.items()
        if step in figures.get("seconds", {})
    }


def ratios(case: CaseResults, step: str) -> dict[str, float]:
    """Return each other contender's time over kinlearn's, and the least of these among peers."""
    seconds = median_seconds(case, step)
    ours = seconds.pop(OURS, None)
    if ours is None:
        return {}
    ratio = {name: theirs / ours for name, theirs in seconds.items()}
    if peers := [ratio[name] for name in ratio if not name.startswith(OURS)]:
        ratio[FASTEST_PEER] = min(peers)
    return ratio

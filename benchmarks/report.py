"""A suite's results as Markdown tables."""

from statistics import geometric_mean

from benchmarks.results import SuiteResults, median_seconds, ratios


def report(title: str, suite: SuiteResults) -> str:
    """Return the figures of every contender, then the mean ratios where cases share a step."""
    return "\n\n".join(filter(None, [f"### {title}", _details(suite), _summary(suite)]))


def _details(suite: SuiteResults) -> str:
    steps, scores = _names(suite, "seconds"), _names(suite, "scores")
    rows = []
    for case_name, case in suite.items():
        for place, (name, figures) in enumerate(case.items()):
            row = {"Case": "" if place else case_name, "Contender": name}
            for step in figures.get("seconds", {}):
                ratio = ratios(case, step).get(name)
                row[step] = _duration(median_seconds(case, step)[name])
                row[step] += f" ({_times(ratio)})" if ratio else ""
            row |= {score: f"{value:.5g}" for score, value in figures.get("scores", {}).items()}
            if "error" in figures:
                row["Contender"] += f": {figures['error']}"
            else:
                row["Peak memory"] = f"{figures['peak_bytes'] / 1e6:,.0f} MB"
            rows.append(row)
    return _table(["Case", "Contender", *steps, "Peak memory", *scores], rows)


def _summary(suite: SuiteResults) -> str:
    rows: dict[str, dict[str, str]] = {}
    steps = _names(suite, "seconds")
    for step in steps:
        by_case = [ratios(case, step) for case in suite.values()]
        for name in dict.fromkeys(name for ratio in by_case for name in ratio):
            values = [ratio[name] for ratio in by_case if name in ratio]
            if len(values) > 1:
                rows.setdefault(name, {"Geometric mean against": name})[step] = (
                    f"{_times(geometric_mean(values))} "
                    f"(least of {len(values)}: {_times(min(values))})"
                )
    return _table(["Geometric mean against", *steps], list(rows.values())) if rows else ""


def _names(suite: SuiteResults, kind: str) -> list[str]:
    every = (figures for case in suite.values() for figures in case.values())
    return list(dict.fromkeys(name for figures in every for name in figures.get(kind, {})))


def _table(columns: list[str], rows: list[dict[str, str]]) -> str:
    body = ([row.get(column, "") for column in columns] for row in rows)
    return "\n".join(f"| {' | '.join(line)} |" for line in [columns, ["---"] * len(columns), *body])


def _duration(seconds: float) -> str:
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.1 else f"{seconds:.3g} s"


def _times(ratio: float) -> str:
    return f"{ratio:,.0f}x" if ratio >= 100 else f"{ratio:.3g}x"

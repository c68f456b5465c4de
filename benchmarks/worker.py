"""Runs one contender on one case, in a process of its own."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.case import Case, Contender, Stopwatch, peak_memory
from benchmarks.suites import all_suites


def measure(
    folder: Path, suite: str, case: Case, contender: Contender, timeout: float
) -> dict[str, Any]:
    """Return the contender's figures, or an "error" that says why there are none."""
    # The worker finds the contender by its place, which a copy made by `under` shares.
    place = [listed.run for listed in case.contenders].index(contender.run)
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "figures.json")
        arguments = map(str, (folder, suite, case.name, place, output))
        try:
            process = subprocess.run(
                [sys.executable, "-m", __name__, *arguments],
                env={**os.environ, **contender.env},
                timeout=timeout,
            )
        except subprocess.TimeoutExpired:
            return {"error": f"stopped after {timeout:g} s"}
        if process.returncode:
            return {"error": f"failed with status {process.returncode}"}
        return json.loads(output.read_text())


def main(folder: str, suite: str, case_name: str, place: str, output: str) -> None:
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # A peer's chatter must not enter the tables.
    (case,) = (case for case in all_suites()[suite].CASES if case.name == case_name)
    data = case.load(Path(folder))
    loaded_bytes = peak_memory()
    clock = Stopwatch()
    scores = case.contenders[int(place)].run(data, clock)
    figures = {
        "seconds": clock.seconds,
        "loaded_bytes": loaded_bytes,
        "peak_bytes": clock.peak_bytes,
        "scores": {name: float(score) for name, score in scores.items()},
    }
    Path(output).write_text(json.dumps(figures))


if __name__ == "__main__":
    main(*sys.argv[1:])

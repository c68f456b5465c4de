"""Time kinlearn and each installed peer, one process at a time, and print Markdown tables.

A time is the median of its runs. The figure in brackets is that time over kinlearn's. Figures are
saved as they come, and the tables include those of earlier runs.
"""

import argparse
import os
import sys
from importlib.util import find_spec
from pathlib import Path

from benchmarks import results
from benchmarks.case import DEVICE_VARIABLE, OURS, Case, Contender
from benchmarks.report import report
from benchmarks.suites import all_suites
from benchmarks.worker import measure


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    option = parser.add_argument
    option("data", type=Path, help="the folder of data sets that benchmarks/datasets.py describes")
    option("names", nargs="*", help="suites or cases to run (default: all)")
    option("--only", nargs="+", metavar="CONTENDER", help="run these contenders alone")
    option("--skip", nargs="+", default=[], metavar="CONTENDER", help="leave these out")
    option(
        "--also",
        nargs="+",
        default=[],
        metavar="NAME=VALUE",
        help="run kinlearn again under each setting: KINLEARN_SIMD=avx2, OMP_NUM_THREADS=1",
    )
    option("--device", help="add the suite 'device', on cuda, mps or torch:cpu")
    option("--resume", action="store_true", help="skip contenders that already have figures")
    option("--report", action="store_true", help="run nothing; print the saved figures")
    option("--list", action="store_true", help="run nothing; list cases and contenders")
    option("--timeout", type=float, default=600, help="seconds for each process (default: 600)")
    option("--json", type=Path, default=results.DEFAULT_PATH, help="default: %(default)s")
    return parser


def chosen_contenders(case: Case, options: argparse.Namespace) -> list[Contender]:
    listed = [
        contender
        for contender in case.contenders
        if contender.name in (options.only or [contender.name])
        and contender.name not in options.skip
        and find_spec(contender.needs)
    ]
    ours = [contender for contender in case.contenders if contender.name == OURS]
    return listed + [contender.under(setting) for contender in ours for setting in options.also]


def run_case(suite: str, case: Case, options: argparse.Namespace) -> None:
    saved = results.read(options.json).get(suite, {}).get(case.name, {})
    for contender in chosen_contenders(case, options):
        if options.resume and "seconds" in saved.get(contender.name, {}):
            continue
        print(f"{suite}: {case.name}: {contender.name}", file=sys.stderr)
        if not (options.list or options.report):
            figures = measure(options.data, suite, case, contender, options.timeout)
            results.record(options.json, suite, case.name, contender.name, figures)


def main() -> None:
    parser = make_parser()
    options = parser.parse_args()
    if options.device:
        os.environ[DEVICE_VARIABLE] = options.device
    suites = all_suites()
    names = set(options.names or suites)
    known = {*suites, *(case.name for suite in suites.values() for case in suite.CASES)}
    if unknown := names - known:
        parser.error(f"no suite or case is named {', '.join(sorted(unknown))}; try --list")
    for name, suite in suites.items():
        cases = [case for case in suite.CASES if {name, case.name} & names]
        for case in cases:
            run_case(name, case, options)
        saved = results.read(options.json).get(name, {})
        shown = {case.name: saved[case.name] for case in cases if case.name in saved}
        if shown and not options.list:
            print(report(suite.__doc__.splitlines()[0].rstrip("."), shown), end="\n\n", flush=True)


if __name__ == "__main__":
    main()

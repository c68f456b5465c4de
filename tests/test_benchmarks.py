"""The arithmetic that the published figures rest on."""

import numpy as np
import pytest
from sklearn.datasets import make_moons
from sklearn.svm import SVC

from benchmarks import refit_costs, results
from benchmarks.machines import optimality_gap
from benchmarks.report import report
from benchmarks.suites import all_suites
from kinlearn.backends.cpu import costs


def figures(*seconds):
    return {"seconds": {"fit": seconds}, "peak_bytes": 2e8, "scores": {"Test score": 0.5}}


def test_ratios_use_medians_and_our_own_variants_are_not_peers():
    case = {"kinlearn": figures(9, 2, 1), "kinlearn, slow": figures(3), "peer": figures(8)}
    assert results.ratios(case, "fit") == {"kinlearn, slow": 1.5, "peer": 4, "fastest peer": 4}


def test_report_gives_geometric_means_and_failures(tmp_path):
    path = tmp_path / "figures.json"
    for case, peer_seconds in [("a", 2), ("b", 8)]:
        results.record(path, "suite", case, "kinlearn", figures(1))
        results.record(path, "suite", case, "peer", figures(peer_seconds))
    results.record(path, "suite", "b", "other", {"error": "stopped"})
    text = report("Title", results.read(path)["suite"])
    assert "|  | peer | 8 s (8x) | 200 MB | 0.5 |" in text
    assert "| fastest peer | 4x (least of 2: 2x) |" in text
    assert "other: stopped" in text


def test_optimality_gap_tells_a_solution_from_a_start():
    X, y = make_moons(100, noise=0.3, random_state=0)
    alpha = np.zeros(100)
    assert optimality_gap(X, y, alpha, C=1) == pytest.approx(2)
    model = SVC(tol=1e-6).fit(X, y)
    alpha[model.support_] = abs(model.dual_coef_[0])
    assert optimality_gap(X, y, alpha, C=1) < 1e-5


def test_no_two_cases_of_a_suite_share_a_name():
    for suite in all_suites().values():
        assert len({case.name for case in suite.CASES}) == len(suite.CASES)


def test_the_refit_script_knows_the_cost_model_and_leaves_it_as_it_was():
    constants = {name: value for name, value in vars(costs).items() if name.isupper()}
    probed = set(" ".join(refit_costs.PROBES).split())
    # These two are allowances, for a function of unknown speed and for a tiny cache.
    assert set(constants) - probed == {"FUNCTION_COST", "SMALLEST_BLOCK"}
    seen = []
    line = refit_costs.refit("WORKING_SIZE", [lambda: seen.append(costs.WORKING_SIZE)], 1)
    assert seen == [constants["WORKING_SIZE"] * factor for factor in (0.5, 1, 2)]
    assert line.startswith("WORKING_SIZE = ")
    assert constants["WORKING_SIZE"] == costs.WORKING_SIZE

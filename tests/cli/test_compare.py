import re
from pathlib import Path

import pytest

from kinlearn.auto import FAMILIES
from kinlearn.cli import report
from kinlearn.evaluation.ranking import YARDSTICKS

pytestmark = pytest.mark.usefixtures("one_fold")


def ranking(run):
    found = re.findall(r"^  (\S.*?) +(-?[\d.]+) \+/- ", run.out, re.MULTILINE)
    return {name: float(value) for name, value in found}


def test_every_family_is_ranked_and_the_page_holds_only_text(kin, fruit):
    name, label = "<script>alert(1)</script>", '"><img src=x>{{ 7 * 7 }}'
    rows = fruit.replace("plum", label).rename(columns={"kind": name})
    rows.to_csv("a&b.csv", index=False)
    scores = ranking(kin("compare", "a&b.csv", "--target", name, "--report", "page.html"))
    assert scores.keys() == {*FAMILIES, *YARDSTICKS, "baseline"}
    assert list(scores.values()) == sorted(scores.values(), reverse=True)
    assert scores["svm"] == 1 > scores["baseline"]

    page = Path("page.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;" in page
    assert "&lt;img src=x&gt;{{ 7 * 7 }}" in page
    assert "<script" not in page
    assert re.findall(r'<img src="?([^,]*)', page) == ["data:image/png;base64"] * 3
    assert "http:" not in page.replace("https:", "http:")


def test_a_regression_report_needs_no_matplotlib(kin, fruit_csv, monkeypatch):
    monkeypatch.setattr(report, "find_spec", lambda name: None)
    run = kin("compare", fruit_csv, "--target=grams", "--C=9", "--gamma=0.1", "--report=page.html")
    assert ranking(run)["linear"] > 0.99
    page = Path("page.html").read_text(encoding="utf-8")
    assert page.count("<circle") == 2 * int(re.search(r"Scored on (\d+) rows", run.out)[1])
    assert "pip install matplotlib" in page


@pytest.mark.parametrize("values", [[0.81, 0.86], [-3e9, 2], [1, 1], [0, 0], [float("nan")]])
def test_an_axis_has_a_few_ticks_around_its_values(values):
    axis = report.ChartAxis.around(values)
    assert 2 <= len(axis.ticks) <= 6
    assert not any(value < axis.low or value > axis.high for value in values)

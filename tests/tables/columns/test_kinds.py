from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from kinlearn.tables.columns.kinds import choose_kinds
from kinlearn.tables.columns.target import Classes, Quantity, choose_task
from kinlearn.tables.notes import Notes
from kinlearn.tables.readers.frames import as_table
from kinlearn.tables.table import Notation

N = 60
RANDOM = np.random.default_rng(0)
MEASURES = RANDOM.normal(size=N).round(3).tolist()
SHUFFLED = RANDOM.permutation(10 * N)[:N]


def strings(alphabet, length):
    return ["".join(RANDOM.choice(list(alphabet), length)) for _ in range(N)]


def as_file(frame):
    return replace(as_table(frame), notation=Notation(usual_decimal="."))


def column(values):
    return as_file(pd.DataFrame({"y": values})).column("y")


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("x", MEASURES, "number"),
        ("income", SHUFFLED, "number"),
        ("paid", SHUFFLED, "number"),
        ("year", range(1950, 1950 + N), "number"),
        ("x", MEASURES[:40] + ["unknown"] * 20, "number"),
        ("x", [f"{value} kg" for value in MEASURES], "number"),
        ("x", pd.date_range("2024-01-01", periods=N), "date"),
        ("x", ["red", "green", None] * 20, "category"),
        ("x", ["1", "2", "3+"] * 20, "category"),
        ("x", ["02139", "90210", "10001"] * 20, "category"),
        ("x", ["<=50K", ">50K"] * 30, "category"),
        ("x", ["1A", "1B", "2A", "2B"] * 15, "category"),
        ("x", pd.Categorical([3, 1, 2] * 20), "category"),
        ("x", ["<2"] * 35 + MEASURES[:25], "number"),
        ("x", [f"{hours}:30:00" for hours in range(N)], "date"),
        ("shop_id", [7, 3, 12] * 20, "category"),
        ("x", strings("ACGT", 12), "text"),
        ("x", [f"call me at {n} about the {n + 1} things" for n in range(N)], "text"),
        ("x", strings("天地人山川日月", 9), "text"),
        ("x", range(1, N + 1), None),
        ("PassengerId", SHUFFLED, None),
        ("x", [f"AB-{n}" for n in SHUFFLED], None),
        ("x", strings("0123456789abcdef", 32), None),
        ("Full name", [f"{a} {a}" for a in strings("abcde", 6)], None),
        ("x", ["same"] * N, None),
        ("x", [None] * N, None),
    ],
)
def test_the_kind_of_a_column(name, values, kind):
    table, said = as_file(pd.DataFrame({name: values, "other": MEASURES})), []
    assert choose_kinds(table, table.names, {}, Notes(said.append)).get(name) == kind
    assert any("Left out" in line and name in line for line in said) == (kind is None)


def test_an_identifier_is_used_if_it_is_alone_or_asked_for():
    table = as_file(pd.DataFrame({"name": strings("abc", 9), "x": MEASURES}))
    assert choose_kinds(table, ["name"], {}, Notes()) == {"name": "text"}
    assert choose_kinds(table, table.names, {"name": "text"}, Notes())["name"] == "text"


@pytest.mark.parametrize(
    ("values", "task"),
    [
        (["a", "b", "3"] * 20, "classification"),
        ([0.5, 1.5] * 30, "classification"),
        (list(range(10)) * 6, "classification"),
        (np.repeat(range(1, 6), [2, 20, 40, 20, 2]), "regression"),
        (MEASURES, "regression"),
        (SHUFFLED, "regression"),
    ],
)
def test_the_task(values, task):
    assert choose_task(column(values))[0] == task


def test_labels_keep_their_spelling_and_sort_by_value():
    target = Classes.learn(column(["+1", "-1", "10", "2", "+1", "1.0", "NA"] * 2))
    assert target.labels == ["-1", "+1", "2", "10"]
    assert target.typed_labels().tolist() == [-1, 1, 2, 10]
    assert target.encode(column(["1", "", "7"]), Notes()).tolist() == [1, -1, -1]
    assert Classes.learn(column(["01", "1"] * 2)).typed_labels().tolist() == ["01", "1"]


@pytest.mark.parametrize(
    ("kind", "values", "message"),
    [
        (Classes, ["a"] * 5, "only one class, 'a'"),
        (Classes, strings("abcde", 9), "Classes must recur"),
        (Quantity, ["1", "b", "c"], "'b' in column 'y', line 1, is not a number"),
        (Quantity, [1, 1], "the same value in every row"),
    ],
)
def test_a_target_that_cannot_be_learnt(kind, values, message):
    with pytest.raises(ValueError, match=message):
        kind.learn(column(values))


@pytest.mark.parametrize("name", ["", "__index_level_0__"])
def test_the_saved_index_of_a_shuffled_table_is_left_out(name):
    frame = pd.DataFrame({name: np.random.default_rng(0).permutation(30), "x": np.arange(30) / 7})
    table = as_file(frame)
    assert choose_kinds(table, table.names, {}, Notes()) == {"x": "number"}


def test_section_numbers_stay_apart():
    labels = column(["1.1", "1.10", "2", "2.0"] * 3)
    classes = Classes.learn(labels)
    assert classes.typed_labels().tolist() == ["1.1", "1.10", "2"]
    assert classes.encode(labels, Notes())[:4].tolist() == [0, 1, 2, 2]


def test_a_class_lost_as_gaps_is_pointed_out():
    with pytest.raises(ValueError, match="also has 3 gaps; --missing"):
        Classes.learn(column(["EU", "NA"] * 3))


def test_labels_of_which_some_are_numbers_get_the_true_reason():
    labels = column(["0", "1"] * 40 + ["rare", "rare", "once"])
    assert choose_task(labels) == ("classification", "holds labels, of which some are numbers")


@pytest.mark.parametrize("seed", range(10))
def test_counts_and_costs_are_quantities_and_codes_are_classes(seed):
    random = np.random.default_rng(seed)
    is_claim = np.arange(400) % 30 == 0
    quantities = [random.poisson(mean, 400) for mean in (0.8, 1.5, 3, 9)]
    quantities += [random.geometric(0.4, 400), random.poisson(3, 400) * (random.random(400) < 0.4)]
    quantities.append(is_claim * random.integers(50, 90_000, 400))
    assert {choose_task(column(y))[0] for y in quantities} == {"regression"}
    shares = [[80, 15, 5], [25] * 4, [76, 6, 6, 6, 6], [35, 5, 30, 4, 26], [10] * 10]
    codes = [random.choice(len(own), 400, p=np.divide(own, 100)) for own in shares]
    assert {choose_task(column(y))[0] for y in codes} == {"classification"}


def test_notes_among_a_few_numbers_are_strays_or_are_named():
    assert choose_task(column([3, 8, 9, 14, 20, 21, "estimated"]))[0] == "regression"
    with pytest.raises(ValueError, match="'draft' in column 'y', line 6, is not a number"):
        Classes.learn(column([3, 8, 9, 14, 20, 21, "draft", "see above"]))

import numpy as np
import pandas as pd
import polars
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import kinlearn
from kinlearn import DataWarning, TableEncoder

FRAME = pd.DataFrame(
    {
        "id": range(40),
        "mass": [f"{n} kg" if n % 2 else f"{n}00 g" for n in range(1, 40)] + [None],
        "floor": [1, 2] * 20,
        "skin": ["red", "red", "green", None] * 10,
    }
)


@parametrize_with_checks([TableEncoder()])
def test_conforms_to_scikit_learn(estimator, check):
    check(estimator)


def test_kinds_names_and_output(tmp_path):
    encoder = TableEncoder({"floor": "category"}, ["skin"]).set_output(transform="pandas")
    out = encoder.fit_transform(FRAME)
    assert encoder.kinds_ == {"mass": "number", "floor": "category"}
    assert list(out) == ["mass", "mass_missing", "floor_1", "floor_2"]
    assert 0.5 < out.mass.std() < 1.5
    kinlearn.save(encoder, tmp_path / "encoder.kin")
    again = kinlearn.load(tmp_path / "encoder.kin").transform(polars.from_pandas(FRAME))
    np.testing.assert_array_equal(again, out)


def test_it_leads_a_pipeline():
    labels = FRAME.skin == "red"
    assert (
        make_pipeline(TableEncoder(), kinlearn.SVC()).fit(FRAME, labels).score(FRAME, labels) == 1
    )


@pytest.mark.parametrize(
    ("settings", "message"), [({"drop": ["mas"]}, "'mass'"), ({"kinds": {"id": "word"}}, "'word'")]
)
def test_a_mistaken_parameter_is_named(settings, message):
    with pytest.raises(ValueError, match=message):
        TableEncoder(**settings).fit(FRAME)


def test_a_warning_points_at_the_users_own_line():
    encoder = TableEncoder().fit(pd.DataFrame({"roof": list("aabb")}))
    with pytest.warns(DataWarning) as caught:
        encoder.transform(pd.DataFrame({"roof": ["c"]}))
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("usual", "placeholder"),
    [
        ([str(age) for age in range(20, 50)], "-999"),
        ([f"2021-03-{d}" for d in range(10, 31)], "9999-12-31"),
    ],
)
def test_a_placeholder_is_a_gap_and_is_quoted_as_written(usual, placeholder):
    dirty, gapped = (pd.DataFrame({"v": [*usual, last]}) for last in (placeholder, None))
    with pytest.warns(DataWarning, match=f"Placeholders in 'v'.*'{placeholder}'") as caught:
        found = TableEncoder().fit_transform(dirty)
    assert len(caught) == 1
    np.testing.assert_array_equal(found, TableEncoder().fit_transform(gapped))

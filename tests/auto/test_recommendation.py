import pytest

from kinlearn import recommend


@pytest.mark.parametrize(
    ("n_samples", "n_features", "model"),
    [
        (1_000, 1_000, "linear"),
        (200_000, 200_000, "linear"),
        (1_000, 999, "gaussian"),
        (100_000, 20, "gaussian"),
        (100_001, 20, "landmarks"),
    ],
)
def test_the_rule_at_its_edges(n_samples, n_features, model):
    advice = recommend(n_samples, n_features)
    assert advice.model == model
    assert f"{n_samples:,} samples" in advice.reason


def test_counts_must_be_positive():
    with pytest.raises(ValueError, match="n_samples"):
        recommend(0, 5)

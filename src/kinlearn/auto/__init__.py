"""Choosing a model."""

from kinlearn.auto.estimators import AutoClassifier, AutoRegressor
from kinlearn.auto.families import FAMILIES
from kinlearn.auto.leaderboard import Standing
from kinlearn.auto.recommendation import Recommendation, recommend
from kinlearn.auto.scaled import ScaledClassifier, ScaledRegressor

__all__ = [
    "FAMILIES",
    "AutoClassifier",
    "AutoRegressor",
    "Recommendation",
    "ScaledClassifier",
    "ScaledRegressor",
    "Standing",
    "recommend",
]

"""Kernel machines approximated by their similarities to a few rows."""

from kinlearn.landmarks.machines import LandmarkRidge, LandmarkSVC
from kinlearn.landmarks.transformer import Landmarks

__all__ = ["LandmarkRidge", "LandmarkSVC", "Landmarks"]

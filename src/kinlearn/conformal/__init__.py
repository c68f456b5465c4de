"""Prediction intervals, from the errors on held-out rows."""

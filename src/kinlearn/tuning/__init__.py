"""Scoring candidates on folds, and the searches that propose them."""

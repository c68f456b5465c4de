"""Held-out scores, their errors, and comparisons of models."""

"""Optimisers: arrays in, results out."""

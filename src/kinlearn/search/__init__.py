"""Exact neighbour search: arrays in, sorted lists of neighbours out."""

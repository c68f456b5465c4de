"""Kernel ridge regression for any number of rows: landmarks, corrected within small cells."""

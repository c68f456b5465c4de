"""An automatic fit of rows that are never in memory together: large files, and Dask frames.

One pass draws a sample, on which the model is tuned. A second takes sums over every row.
"""

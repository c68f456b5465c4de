"""The families of model. Each is a module here, which holds a `Family` record named `FAMILY`."""

# The simplest comes first. Within noise, the earlier one wins.
FAMILIES = ("logistic", "linear", "ridge", "svm", "landmarks", "mutual", "knn")

# These have a form that keeps no training rows.
COMPACT = ("logistic", "linear", "ridge")

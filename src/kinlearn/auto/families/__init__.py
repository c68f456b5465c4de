"""The families of model. Each is a module here, which holds a `Family` record named `FAMILY`."""

# The simplest comes first. Within noise, the earlier one wins.
FAMILIES = ("logistic", "linear", "ridge", "svm", "landmarks", "mutual", "knn")

"""Recognise handwritten digits, treating each image as a histogram of where its ink lies.

Histogram kernels weigh a difference by the size of its bins, so a little ink in a place that is
usually empty counts for more than it does under the Gaussian kernel.
"""

from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from kinlearn import SVC
from kinlearn.kernels import ChiSquare, ExpChiSquare, Gaussian, Intersection

images, digits = load_digits(return_X_y=True)
histograms = images / images.sum(axis=1, keepdims=True)
X_train, X_test, y_train, y_test = train_test_split(histograms, digits, random_state=0)

for kernel in (ExpChiSquare(), ChiSquare(), Intersection(), Gaussian()):
    model = SVC(kernel=kernel, C=10).fit(X_train, y_train)
    print(f"{kernel!r:16} accuracy {model.score(X_test, y_test):.3f}")

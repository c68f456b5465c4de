"""Predict how diabetes progresses from mutual neighbours, and see which patients were used."""

from sklearn.datasets import load_diabetes
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

from kinlearn import KNeighborsRegressor, MutualNeighborsRegressor

X, X_test, y, y_test = train_test_split(*load_diabetes(return_X_y=True), random_state=0)

# Distances treat every column alike, so the columns need one scale.
scale = StandardScaler().fit(X).transform
X, X_test = scale(X), scale(X_test)

# Each model chooses its own k, by leaving out one training row at a time.
plain = KNeighborsRegressor("auto").fit(X, y)
mutual = MutualNeighborsRegressor().fit(X, y)
for name, model in [("Plain", plain), ("Mutual", mutual)]:
    print(f"{name} neighbours: k = {model.n_neighbors_}, R² = {model.score(X_test, y_test):.3f}")

# An unusual patient has few mutual neighbours, and the estimate is their mean.
links = mutual.mutual_neighbors(X_test)
counts = links.getnnz(axis=1)
unusual = min(counts.nonzero()[0], key=counts.__getitem__)
rows = links[unusual].indices
print(f"Test patients have {counts.min()} to {counts.max()} mutual neighbours.")
print(f"Patient {unusual} has training rows {rows}, whose targets are {y[rows]}.")
print(f"Estimate: {mutual.predict(X_test[[unusual]])[0]:.0f}. Truth: {y_test[unusual]:.0f}.")

"""Saves small models with the installed kinlearn, and records their answers beside them.

Run it once for each version of the format: `python tests/persistence/record.py FOLDER`.
Models that the folder already has are left as they are.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import model_selection as splits
from sklearn import preprocessing
from sklearn.base import is_regressor
from sklearn.datasets import dump_svmlight_file
from sklearn.pipeline import make_pipeline

import kinlearn
from kinlearn import kernels
from kinlearn.cli.main import main
from kinlearn.ridge import LocalKernelRidgeClassifier

METHODS = ["predict", "predict_proba", "decision_function", "transform", "predict_interval"]
CLASS = np.arange(24) % 3
POINTS = (np.random.default_rng(0).random((24, 2)) + 0.6 * CLASS[:, None]).round(2)
LABELS = np.array(["a", "b", "c"])[CLASS]
TARGETS = POINTS @ [2.0, -1.0]
QUERIES = [[0.31, 0.42], [1.13, 1.04], [1.92, 1.77]]

TABLE = pd.DataFrame(
    {
        "width": [f"{value} mm" if row % 7 else "" for row, value in enumerate(POINTS[:, 0])],
        "share": [f"{round(40 * value)}%" for value in POINTS[:, 1]],
        "day": [f"{row + 3}/0{kind + 1}/2021" for row, kind in enumerate(CLASS)],
        "colour": [["red", "blue", "", "red"][row % 4] for row in range(24)],
        "note": [f"{['fine', 'late', 'lost'][k]} parcel {r}" for r, k in enumerate(CLASS)],
        "label": LABELS,
        "price": [f"${value:.2f}" for value in TARGETS + 5],
    }
)
TABLE_QUERIES = {
    "width": ["0.4 mm", "", "1.8"],
    "share": ["12%", "45%", "70%"],
    "day": ["05/01/2021", "2021-02-11", "25/03/2021"],
    "colour": ["red", "", "Blue"],
    "note": ["fine parcel", "late again", "lost parcel 7"],
}
TRAININGS = {
    "table_every_kind": "--target label --drop price --model logistic",
    "table_quantity": "--target price --drop label,note --model knn",
    "table_lone_text": "--target label --drop width,share,day,colour,price --model svm --C 1",
    "table_histogram": "--target label --drop price --model svm --kernel chi_square --C 1",
}


def estimators():
    mixture = kernels.Linear() + kernels.Polynomial(2) * kernels.Intersection()
    mixture += kernels.ExpChiSquare() + 0.1 * kernels.Sigmoid() + kernels.ChiSquare().definite()
    scalers = [preprocessing.MaxAbsScaler(), preprocessing.MinMaxScaler()]
    return {
        "auto_classifier": kinlearn.AutoClassifier(families=["svm", "linear", "mutual"], cv=2),
        "landmark_ridge": kinlearn.LandmarkRidge(landmarks=5, random_state=0),
        "landmark_features": kinlearn.Landmarks(landmarks=4, random_state=0),
        "mutual_classifier": kinlearn.MutualNeighborsClassifier(kinlearn.DataSplit(refit=False)),
        "k_neighbors_regressor": kinlearn.KNeighborsRegressor("auto", weights="distance"),
        "svc_mixture": kinlearn.SVC(kernel=mixture, probability=True, multi_class="ovr"),
        "svr_cv": kinlearn.SVRCV([1, 10], [0.5], cv=splits.KFold(2)),
        "auto_regressor": kinlearn.AutoRegressor(families=["ridge", "knn"], cv=2),
        "compact_regressor": kinlearn.AutoRegressor(families=["ridge"], cv=2, compact=True),
        "compact_classifier": kinlearn.AutoClassifier(families=["ridge"], cv=2, compact=True),
        "auto_ridge_classifier": kinlearn.AutoClassifier(families=["ridge"], cv=2),
        "cosine_ridge": kinlearn.KernelRidge(kernel="cosine"),
        "chi_square_ridge": kinlearn.KernelRidge(kernel="additive_chi2"),
        "fractional_ridge": kinlearn.KernelRidge(kernel="poly", degree=1.5),
        "local_ridge": kinlearn.LocalKernelRidge(),
        "local_classifier": LocalKernelRidgeClassifier(max_centers=5),
        "kernel_ridge": kinlearn.KernelRidge(kernel=kernels.Exponential() + kernels.Laplacian()),
        "landmark_svc": kinlearn.LandmarkSVC(landmarks=5, random_state=0),
        "linear_svc": kinlearn.LinearSVC(),
        "linear_svr": kinlearn.LinearSVR(),
        "k_neighbors": kinlearn.KNeighborsClassifier(metric="mahalanobis", class_weight={"a": 2}),
        "k_neighbors_graph": kinlearn.KNeighborsTransformer(n_neighbors=2, mutual=True),
        "mutual": kinlearn.MutualNeighborsRegressor(3),
        "outlier_factor": kinlearn.LocalOutlierFactor(4, novelty=True),
        "radius_classifier": kinlearn.RadiusNeighborsClassifier(),
        "radius_regressor": kinlearn.RadiusNeighborsRegressor(),
        "nu_svc": kinlearn.NuSVC(),
        "nu_svr": kinlearn.NuSVR(),
        "one_class": kinlearn.OneClassSVM(),
        "svc_cv": kinlearn.SVCCV([1], [0.5], cv=2),
        "ridge_pipeline": make_pipeline(
            *scalers, preprocessing.StandardScaler(), kinlearn.RidgeRegression()
        ),
    }


def trained(data, options, path):
    assert main(["train", str(data), *options.split(), "-o", str(path)]) == 0
    return kinlearn.load(path)


def models(scratch):
    """Yield the name of each model, the model, and some rows to ask it about."""
    for name, model in estimators().items():
        yield name, model.fit(POINTS, TARGETS if is_regressor(model) else LABELS), QUERIES
    gram = kinlearn.SVC(kernel="precomputed").fit(POINTS[:6] @ POINTS[:6].T, LABELS[:6])
    yield "svc_precomputed", gram, (QUERIES @ POINTS[:6].T).round(4).tolist()
    yield "nearest", kinlearn.NearestNeighbors(2).fit(POINTS), QUERIES
    many = np.random.default_rng(0).random((60, 2))
    yield "learned_metric", kinlearn.LearnedMetric().fit(many, many[:, 0] > 0.5), QUERIES
    wild = np.where(np.arange(60)[:, None] == [7, -1], 1e6, many)
    yield "wild", kinlearn.AutoRegressor(families=["linear"]).fit(wild, many.sum(axis=1)), QUERIES
    decided = kinlearn.AutoClassifier(families=["logistic"], C=1, threshold=0.2)
    yield "threshold", decided.fit(POINTS, CLASS > 0), QUERIES
    yield "resaved", kinlearn.load(Path(__file__).parent / "version_2/wild.kin"), [[1e6, 0.5]]
    yield "primal_ridge", kinlearn.KernelRidge().fit(POINTS * [1e9, 1], TARGETS), QUERIES
    weeks = pd.DataFrame({"week": np.arange(120)})
    sales = kinlearn.AutoRegressor(families=["ridge"], cv=2, log=False)
    sales.fit(weeks, weeks.week + np.sin(weeks.week), time="week")
    yield "trend", sales, {"week": [60, 125, 200]}
    strings = kinlearn.SVC(
        kernel=kernels.Spectrum() + kernels.Subsequence() * kernels.WeightedDegree()
    )
    yield "svc_strings", strings.fit(TABLE.note, LABELS), TABLE_QUERIES["note"]
    yield "table_encoder", kinlearn.TableEncoder().fit(TABLE[["width", "colour"]]), TABLE_QUERIES
    shops = pd.DataFrame({"shop": [f"shop {row % 25}" for row in range(60)], "x": many[:, 0]})
    by_shop = kinlearn.AutoRegressor(families=["linear"], C=1).fit(shops, np.arange(60) % 25)
    yield "many_values", by_shop, {"shop": ["shop 3", "SHOP 21"], "x": [0.2, 0.7]}
    dated = pd.DataFrame({"day": [f"2021-03-1{row % 6}" for row in range(60)]})
    by_day = kinlearn.TableEncoder(supervised=True).fit(dated, np.sin(np.arange(60) % 6))
    yield "recurring_date", by_day, {"day": ["2021-03-12", "2021-03-17"]}
    prose = kinlearn.AutoClassifier(C=1).fit(TABLE[["note"]], LABELS)
    yield "prose", prose, {"note": TABLE_QUERIES["note"]}
    TABLE.to_csv(scratch / "table.csv", index=False)
    for name, options in TRAININGS.items():
        yield name, trained(scratch / "table.csv", options, scratch / name), TABLE_QUERIES
    dump_svmlight_file(POINTS, CLASS, str(scratch / "rows.libsvm"), zero_based=False)
    yield "table_libsvm", trained(scratch / "rows.libsvm", "--model linear", scratch / "m"), QUERIES


def answers(model, queries):
    rows = pd.DataFrame(queries) if isinstance(queries, dict) else queries
    methods = [name for name in METHODS if hasattr(model, name)] or ["kneighbors"]
    return {name: np.asarray(as_dense(getattr(model, name)(rows))).tolist() for name in methods}


def as_dense(answer):
    return answer.toarray() if hasattr(answer, "toarray") else answer


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    listing = folder / "answers.json"
    records = json.loads(listing.read_text()) if listing.exists() else {}
    with tempfile.TemporaryDirectory() as scratch:
        for name, model, queries in models(Path(scratch)):
            if name not in records:
                kinlearn.save(model, folder / f"{name}.kin")
                records[name] = {"queries": queries, "answers": answers(model, queries)}
    lines = (f"  {json.dumps(name)}: {json.dumps(record)}" for name, record in records.items())
    listing.write_text("{\n" + ",\n".join(lines) + "\n}\n")

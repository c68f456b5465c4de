"""The only classes that a model file can name. A tag never changes its meaning."""

from sklearn import model_selection, pipeline, preprocessing

from kinlearn import auto, kernels, landmarks, linear, neighbors, svm
from kinlearn.landmarks import nystrom
from kinlearn.tables.columns import encoders, features, target
from kinlearn.tables.model import TableModel

_NEIGHBORS: dict[str, type] = {
    "data_split": neighbors.DataSplit,
    "k_neighbors_classifier": neighbors.KNeighborsClassifier,
    "k_neighbors_regressor": neighbors.KNeighborsRegressor,
    "mutual_neighbors_classifier": neighbors.MutualNeighborsClassifier,
    "mutual_neighbors_regressor": neighbors.MutualNeighborsRegressor,
    "nearest_neighbors": neighbors.NearestNeighbors,
}

_KERNEL_MACHINES: dict[str, type] = {
    "one_class_svm": svm.OneClassSVM,
    "svc": svm.SVC,
    "svc_cv": svm.SVCCV,
    "svr": svm.SVR,
    "svr_cv": svm.SVRCV,
}

_KERNELS: dict[str, type] = {
    "chi_square": kernels.ChiSquare,
    "definite_chi_square": type(kernels.ChiSquare().definite()),
    "exp_chi_square": kernels.ExpChiSquare,
    "gaussian": kernels.Gaussian,
    "intersection": kernels.Intersection,
    "laplacian": kernels.Laplacian,
    "linear": kernels.Linear,
    "polynomial": kernels.Polynomial,
    "precomputed": kernels.Precomputed,
    "product": kernels.Product,
    "scaled": kernels.Scaled,
    "sigmoid": kernels.Sigmoid,
    "spectrum": kernels.Spectrum,
    "subsequence": kernels.Subsequence,
    "sum": kernels.Sum,
    "weighted_degree": kernels.WeightedDegree,
}

_LINEAR: dict[str, type] = {
    "landmark_ridge": landmarks.LandmarkRidge,
    "landmark_svc": landmarks.LandmarkSVC,
    "landmarks": landmarks.Landmarks,
    "linear_svc": linear.LinearSVC,
    "logistic_regression": linear.LogisticRegression,
    "ridge_regression": linear.RidgeRegression,
    "whitening": nystrom.Whitening,
}

_AUTO: dict[str, type] = {
    "auto_classifier": auto.AutoClassifier,
    "auto_regressor": auto.AutoRegressor,
    "recommendation": auto.Recommendation,
    "scaled_classifier": auto.ScaledClassifier,
    "scaled_regressor": auto.ScaledRegressor,
    "standing": auto.Standing,
}

_TABLES: dict[str, type] = {
    "category_encoder": encoders.CategoryEncoder,
    "class_target": target.Classes,
    "columns": features.Columns,
    "date_encoder": encoders.DateEncoder,
    "lone_text": features.LoneText,
    "number_encoder": encoders.NumberEncoder,
    "quantity_target": target.Quantity,
    "sparse_columns": features.SparseColumns,
    "table_model": TableModel,
    "text_encoder": encoders.TextEncoder,
}

_SCIKIT_LEARN = {
    "group_k_fold": model_selection.GroupKFold,
    "group_shuffle_split": model_selection.GroupShuffleSplit,
    "k_fold": model_selection.KFold,
    "max_abs_scaler": preprocessing.MaxAbsScaler,
    "min_max_scaler": preprocessing.MinMaxScaler,
    "pipeline": pipeline.Pipeline,
    "shuffle_split": model_selection.ShuffleSplit,
    "standard_scaler": preprocessing.StandardScaler,
    "stratified_group_k_fold": model_selection.StratifiedGroupKFold,
    "stratified_k_fold": model_selection.StratifiedKFold,
    "stratified_shuffle_split": model_selection.StratifiedShuffleSplit,
}

CLASSES: dict[str, type] = {
    **_NEIGHBORS,
    **_KERNEL_MACHINES,
    **_LINEAR,
    **_AUTO,
    **_TABLES,
    **_KERNELS,
    **_SCIKIT_LEARN,
}

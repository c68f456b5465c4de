"""The only classes that a model file can name, and the names of their saved fields.

Neither a tag nor a field's name ever changes its meaning. A class is imported only when it is used.
"""

from dataclasses import dataclass, field
from pkgutil import resolve_name


@dataclass(frozen=True)
class SavedClass:
    """Where a class lives, and what a file holds of it besides its constructor's parameters."""

    home: str
    # The names of its fitted fields in a file, with spaces between them.
    fitted: str = ""
    # The attribute that holds a field or a parameter, where that differs from its name in a file.
    attributes: dict[str, str] = field(default_factory=dict)

    def resolve(self) -> type:
        """Import the class."""
        cls: type = resolve_name(self.home)
        return cls


_INPUT = "n_features_in_ feature_names_in_"
_INDEX = f"""{_INPUT} effective_metric_ effective_metric_params_ n_samples_fit_ n_neighbors_
    _kept _rows"""
_NEIGHBORS = f"{_INDEX} classes_ selection_errors_ radii_ _y _row_weights class_weight_"
_OUTLIER_FACTOR = f"{_INDEX} negative_outlier_factor_ offset_ _radii _densities _least_reach"
_MACHINE = f"""{_INPUT} kernel_ n_support_ n_iter_ support_ support_vectors_ intercept_ dual_coef_
    kkt_violation_ fit_status_ shape_fit_"""
_SVC = f"{_MACHINE} classes_ class_weight_ multi_class_ probability_scale_ probability_offsets_"
_RIDGE = f"{_INPUT} kernel_ X_fit_ dual_coef_ intercept_ residual_ n_iter_ classes_ primal_coef_"
_LOCAL_RIDGE = f"""{_INPUT} kernel_ intercept_ landmarks_ landmark_coef_ centers_ cell_centers_
    cell_reaches_ cell_offsets_ cell_members_ cell_coef_ share_ support_"""
_METRIC = f"{_INPUT} bins_ projection_ origin_ feature_importances_ learned_ kernel_ alpha_ n_iter_"
_BEST = f"{_INPUT} best_estimator_ best_params_ best_score_"
_TUNED = f"{_BEST} best_index_ cv_results_ n_splits_ n_iter_"
_AUTO = f"{_BEST} best_family_ classes_ recommendation_ leaderboard_ fitted_rows_"
_AUTO += " kinds_ likely_leaks_ time_ estimators_ target_ lines_ summary_ cut_short_"
_STANDINGS = {"leaderboard_": "standings_"}
_LINEAR = f"{_INPUT} classes_ coef_ intercept_ n_iter_"
_LANDMARKS = f"{_INPUT} kernel_ landmarks_"
_LANDMARK_MACHINE = f"{_LANDMARKS} classes_ dual_coef_ intercept_ n_iter_ support_"
_SCALED = f"{_INPUT} view_ estimator_ importances_ intervals_ profile_"
# Before version 3, the parts of a view were fields of the model.
_SCALED += """ schema_ medians_ metric_ wild_cells_ centre_ spread_ classes_ target_centre_
    target_spread_ target_range_ positions_"""
_OLDER = "kinlearn.persistence.older_models"

CLASSES = {
    "data_split": SavedClass("kinlearn:DataSplit"),
    "k_neighbors_classifier": SavedClass("kinlearn:KNeighborsClassifier", _NEIGHBORS),
    "k_neighbors_regressor": SavedClass("kinlearn:KNeighborsRegressor", _NEIGHBORS),
    "mutual_neighbors_classifier": SavedClass("kinlearn:MutualNeighborsClassifier", _NEIGHBORS),
    "mutual_neighbors_regressor": SavedClass("kinlearn:MutualNeighborsRegressor", _NEIGHBORS),
    "nearest_neighbors": SavedClass("kinlearn:NearestNeighbors", _INDEX),
    "k_neighbors_transformer": SavedClass("kinlearn:KNeighborsTransformer", f"{_INDEX} radii_"),
    "local_outlier_factor": SavedClass("kinlearn:LocalOutlierFactor", _OUTLIER_FACTOR),
    "radius_neighbors_classifier": SavedClass(
        "kinlearn:RadiusNeighborsClassifier", f"{_NEIGHBORS} outputs_2d_ outlier_label_"
    ),
    "radius_neighbors_regressor": SavedClass(
        "kinlearn:RadiusNeighborsRegressor", f"{_NEIGHBORS} outputs_2d_"
    ),
    # Kernel machines.
    "nu_svc": SavedClass("kinlearn:NuSVC", _SVC),
    "nu_svr": SavedClass("kinlearn:NuSVR", _MACHINE),
    "one_class_svm": SavedClass("kinlearn:OneClassSVM", _MACHINE),
    "svc": SavedClass("kinlearn:SVC", _SVC),
    "svc_cv": SavedClass("kinlearn:SVCCV", _TUNED),
    "svr": SavedClass("kinlearn:SVR", _MACHINE),
    "svr_cv": SavedClass("kinlearn:SVRCV", _TUNED),
    "kernel_ridge": SavedClass("kinlearn:KernelRidge", _RIDGE),
    "kernel_ridge_classifier": SavedClass("kinlearn.ridge:KernelRidgeClassifier", _RIDGE),
    "local_kernel_ridge": SavedClass("kinlearn:LocalKernelRidge", f"{_LOCAL_RIDGE} target_shape_"),
    "local_kernel_ridge_classifier": SavedClass(
        "kinlearn.ridge:LocalKernelRidgeClassifier", f"{_LOCAL_RIDGE} classes_ class_weight_"
    ),
    "compact_ridge": SavedClass(
        "kinlearn.compact.ridge:CompactRidge", f"{_LOCAL_RIDGE} target_shape_"
    ),
    "compact_ridge_classifier": SavedClass(
        "kinlearn.compact.ridge:CompactRidgeClassifier", f"{_LOCAL_RIDGE} classes_ class_weight_"
    ),
    # The learned metric.
    "bins": SavedClass("kinlearn.metric.bins:Bins"),
    "learned_metric": SavedClass("kinlearn:LearnedMetric", _METRIC),
    # Kernels.
    "additive_chi_square": SavedClass("kinlearn.kernels.scikit_learn:AdditiveChiSquare"),
    "chi_square": SavedClass("kinlearn.kernels:ChiSquare"),
    "cosine": SavedClass("kinlearn.kernels.scikit_learn:Cosine"),
    "definite_chi_square": SavedClass("kinlearn.kernels.histograms:_DefiniteChiSquare"),
    "exp_chi_square": SavedClass("kinlearn.kernels:ExpChiSquare"),
    "exponential": SavedClass("kinlearn.kernels:Exponential"),
    "fractional_polynomial": SavedClass("kinlearn.kernels.scikit_learn:FractionalPolynomial"),
    "gaussian": SavedClass("kinlearn.kernels:Gaussian"),
    "intersection": SavedClass("kinlearn.kernels:Intersection"),
    "laplacian": SavedClass("kinlearn.kernels:Laplacian"),
    "linear": SavedClass("kinlearn.kernels:Linear"),
    "polynomial": SavedClass("kinlearn.kernels:Polynomial"),
    "precomputed": SavedClass("kinlearn.kernels:Precomputed"),
    "product": SavedClass("kinlearn.kernels:Product"),
    "scaled": SavedClass("kinlearn.kernels:Scaled"),
    "sigmoid": SavedClass("kinlearn.kernels:Sigmoid"),
    "spectrum": SavedClass("kinlearn.kernels:Spectrum"),
    "subsequence": SavedClass("kinlearn.kernels:Subsequence"),
    "sum": SavedClass("kinlearn.kernels:Sum"),
    "weighted_degree": SavedClass("kinlearn.kernels:WeightedDegree"),
    # Linear and landmark models.
    "landmark_ridge": SavedClass("kinlearn:LandmarkRidge", _LANDMARK_MACHINE),
    "landmark_svc": SavedClass("kinlearn:LandmarkSVC", _LANDMARK_MACHINE),
    "landmarks": SavedClass("kinlearn:Landmarks", f"{_LANDMARKS} whitening_ support_"),
    "linear_svc": SavedClass("kinlearn:LinearSVC", _LINEAR),
    "linear_svr": SavedClass("kinlearn:LinearSVR", _LINEAR),
    "logistic_regression": SavedClass("kinlearn:LogisticRegression", _LINEAR),
    "ridge_regression": SavedClass("kinlearn:RidgeRegression", _LINEAR),
    "whitening": SavedClass("kinlearn.landmarks.nystrom:Whitening"),
    # Automatic choice.
    "auto_classifier": SavedClass("kinlearn:AutoClassifier", _AUTO, _STANDINGS),
    "auto_regressor": SavedClass("kinlearn:AutoRegressor", _AUTO, _STANDINGS),
    "horizon": SavedClass("kinlearn.conformal.horizon:Horizon"),
    "intervals": SavedClass("kinlearn.conformal.intervals:Intervals"),
    "profile": SavedClass("kinlearn.profile.quantiles:Profile"),
    "recommendation": SavedClass("kinlearn.auto:Recommendation"),
    "scaled_classifier": SavedClass("kinlearn.auto:ScaledClassifier", _SCALED),
    "scaled_regressor": SavedClass("kinlearn.auto:ScaledRegressor", _SCALED),
    "standing": SavedClass("kinlearn.auto:Standing"),
    "filler": SavedClass("kinlearn.data.gaps:Filler"),
    "scaler": SavedClass("kinlearn.data.scaling:Scaler"),
    "target_scale": SavedClass("kinlearn.data.target_scale:TargetScale"),
    "trend": SavedClass("kinlearn.data.trend:Trend"),
    "view": SavedClass("kinlearn.auto.view:View"),
    # Tables.
    "category_encoder": SavedClass("kinlearn.tables.columns.encoders:CategoryEncoder"),
    "class_target": SavedClass("kinlearn.tables.columns.target:Classes"),
    "columns": SavedClass("kinlearn.tables.columns.features:Columns"),
    "date_encoder": SavedClass("kinlearn.tables.columns.encoders:DateEncoder"),
    "directions": SavedClass("kinlearn.tables.columns.directions:Directions"),
    "lone_text": SavedClass("kinlearn.tables.columns.features:LoneText"),
    "many_values": SavedClass("kinlearn.tables.columns.strings:ManyValues"),
    "number_encoder": SavedClass("kinlearn.tables.columns.encoders:NumberEncoder"),
    "quantity_target": SavedClass("kinlearn.tables.columns.target:Quantity"),
    "recurring_date": SavedClass("kinlearn.tables.columns.days:RecurringDate"),
    "schema": SavedClass("kinlearn.tables.schema:Schema"),
    "sparse_columns": SavedClass("kinlearn.tables.columns.features:SparseColumns"),
    "table_encoder": SavedClass("kinlearn:TableEncoder", f"{_INPUT} kinds_ schema_"),
    "term_column": SavedClass("kinlearn.tables.columns.features:TermColumn"),
    "term_encoder": SavedClass("kinlearn.tables.columns.strings:TextEncoder"),
    "terms": SavedClass("kinlearn.tables.columns.terms:Terms"),
    # What only a model from an older file has.
    "hashed_text": SavedClass("kinlearn.persistence.older_texts:HashedText"),
    "repairing_scaler": SavedClass(f"{_OLDER}:RepairingScaler"),
    "table_model": SavedClass(f"{_OLDER}:table_model"),
    "text_encoder": SavedClass("kinlearn.persistence.older_texts:LandmarkText"),
    "wild_cells": SavedClass(f"{_OLDER}:WildCells"),
    # scikit-learn's classes, whose fields keep the names that it gives them.
    "group_k_fold": SavedClass("sklearn.model_selection:GroupKFold"),
    "group_shuffle_split": SavedClass("sklearn.model_selection:GroupShuffleSplit"),
    "k_fold": SavedClass("sklearn.model_selection:KFold"),
    "max_abs_scaler": SavedClass("sklearn.preprocessing:MaxAbsScaler"),
    "min_max_scaler": SavedClass("sklearn.preprocessing:MinMaxScaler"),
    "pipeline": SavedClass("sklearn.pipeline:Pipeline"),
    "shuffle_split": SavedClass("sklearn.model_selection:ShuffleSplit"),
    "standard_scaler": SavedClass("sklearn.preprocessing:StandardScaler"),
    "stratified_group_k_fold": SavedClass("sklearn.model_selection:StratifiedGroupKFold"),
    "stratified_k_fold": SavedClass("sklearn.model_selection:StratifiedKFold"),
    "stratified_shuffle_split": SavedClass("sklearn.model_selection:StratifiedShuffleSplit"),
    "time_series_split": SavedClass("sklearn.model_selection:TimeSeriesSplit"),
}

_TAGS = {saved.home.partition(":")[2]: tag for tag, saved in CLASSES.items()}


def tag_of(cls: type) -> str | None:
    """Return the tag of exactly this class, if it has one."""
    tag = _TAGS.get(cls.__name__)
    return tag if tag and CLASSES[tag].resolve() is cls else None

"""Why some of scikit-learn's own tests fail: for each reason, the starts of their names.

Each reason but the first two is a deliberate difference in docs/from-scikit-learn.md.
"""

KNOWN = {
    "reads or sets a private detail": """
        tweak_params gamma_scale svc_raises_error_internal auto_algorithm lof[ lof_precomputed
        neigh_predictions_algorithm_agnosticity""",
    "expects the words of a message, or a warning that is only advice": """
        negative_sample_weights_mask svc_nonfinite_params nearest_neighbors_validate_params
        KNeighborsClassifier_raise_on_all_zero novelty_errors lof_error_n_neighbors_too_large
        lof_duplicate_samples n_neighbors_attribute kneighbors_regressor_sparse
        metric_params_interface precomputed_sparse_invalid
        radius_neighbors_classifier_outlier_labeling
        radius_neighbors_classifier_when_no radius_neighbors_regressor
        neighbors_minkowski_semimetric_algo_warn""",
    "negative weights are refused": "negative_weight",
    "no L1 penalty, Crammer-Singer loss or choice of dual": """
        linearsvc[ linearsvc_parameters linearsvc_crammer crammer_singer dense_liblinear_intercept
        sparse_liblinear_intercept linearsvm_liblinear_sample_weight""",
    "sparse and dense rows are both taken": "bad_input sparse_precomputed predict_sparse_ball",
    "n_iter_ counts this solver's steps": "libsvm_convergence linear_svm_convergence timeout",
    "break_ties is always allowed": "svc_invalid_break_ties",
    "a decision value of exactly 0": "svc_ovr_tie_breaking",
    "probability is not deprecated": "probability_raises_future svc_nusvc_probA",
    "a function as kernel is called on blocks": "svr_errors custom_kernel_not_array_input",
    "a nu that leaves no margin is refused": "n_iter_libsvm[42-4-NuSVC",
    "algorithm is a hint, so it refuses no metric": """
        neighbors_minkowski_semimetric_algo_error neighbors_metrics""",
    "radius lists are always sorted": "radius_neighbors_sort_results k_and_radius_neighbors_",
    "a VI that is not positive definite is refused": """
        kneighbors_brute_backend[42-float64-mahalanobis
        radius_neighbors_brute_backend[42-float64-mahalanobis""",
}

// The inner loop of dual coordinate descent, for a linear model of sparse rows:
//
//     minimise ½ ‖w‖² + ½ Σ softness c² - targetᵀ c + epsilon Σ |c|
//     for lower <= c <= upper, where w = Σ c x.
//
// The last weight is an intercept, which moves by `stiffness` times each change in c.
#pragma once

#include "index.hpp"

namespace kinlearn {

struct SparseMatrix {
  Ragged<const std::int32_t> features;
  std::span<const double> values;
  Index columns;
};

struct Coordinates {
  std::span<const double> target, lower, upper, softness, squared_norms;
  double epsilon, stiffness;
  std::span<double> coef, weights;
};

// Moves each row's variable in turn to its best value, and returns the fall in the objective.
double descend_coordinates(const SparseMatrix& rows, Indices order, const Coordinates& problem);

}  // namespace kinlearn

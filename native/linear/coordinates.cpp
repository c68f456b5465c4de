#include "linear/coordinates.hpp"

#include <cmath>

namespace kinlearn {
namespace {

double dot(std::span<const std::int32_t> features, const double* values, const double* weights) {
  double sums[4] = {};
  Index k = 0;
  for (; k + 4 <= std::ssize(features); k += 4) {
    for (int i = 0; i < 4; ++i) sums[i] += values[k + i] * weights[features[k + i]];
  }
  for (; k < std::ssize(features); ++k) sums[0] += values[k] * weights[features[k]];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

// Rows come in a random order, which the processor cannot foresee.
void fetch_row(const SparseMatrix& rows, Index row) {
  const Index first = rows.features.offsets[row];
  const Index end = std::min(rows.features.offsets[row + 1], first + 256);
  for (Index k = first; k < end; k += 8) __builtin_prefetch(&rows.values[k]);
  for (Index k = first; k < end; k += 16) __builtin_prefetch(&rows.features.items[k]);
}

void fetch_variable(const SparseMatrix& rows, const Coordinates& p, Index row) {
  __builtin_prefetch(&rows.features.offsets[row]);
  for (const auto each : {p.target, p.lower, p.upper, p.softness, p.squared_norms}) {
    __builtin_prefetch(&each[row]);
  }
  __builtin_prefetch(&p.coef[row]);
}

}  // namespace

double descend_coordinates(const SparseMatrix& rows, Indices order, const Coordinates& p) {
  double* const weights = p.weights.data();
  double gain = 0, intercept = weights[rows.columns];
  const Index last = std::ssize(order) - 1;
  for (Index turn = 0; turn <= last; ++turn) {
    fetch_variable(rows, p, order[std::min(turn + 4, last)]);
    fetch_row(rows, order[std::min(turn + 2, last)]);
    const Index i = order[turn];
    const auto features = rows.features[i];
    const double* const values = rows.values.data() + rows.features.offsets[i];
    const double old = p.coef[i];
    const double slope =
        p.target[i] - dot(features, values, weights) - intercept - p.softness[i] * old;
    const double curvature = p.squared_norms[i] + p.softness[i] + p.stiffness + 1e-300;
    const double pull = curvature * old + slope;
    const double best = std::copysign(std::max(std::abs(pull) - p.epsilon, 0.0), pull) / curvature;
    const double coef = std::clamp(best, p.lower[i], p.upper[i]), change = coef - old;
    if (change == 0) continue;
    p.coef[i] = coef;
    for (Index k = 0; k < std::ssize(features); ++k) weights[features[k]] += change * values[k];
    intercept += p.stiffness * change;
    gain +=
        change * (slope - curvature * change / 2) - p.epsilon * (std::abs(coef) - std::abs(old));
  }
  weights[rows.columns] = intercept;
  return gain;
}

}  // namespace kinlearn

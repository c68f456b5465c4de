// A Newton step on the free variables. Where the kernel matrix is nearly singular, as with a large
// C or unscaled features, pair updates zigzag for millions of steps along a valley that this
// crosses in one.
#pragma once

#include <vector>

#include "index.hpp"

namespace kinlearn {

// Minimise ½ dᵀ K d - slopeᵀ d, for least <= d <= most and Σ d = 0.
struct FreeProblem {
  std::vector<double> kernel;  // square, row after row
  std::vector<double> slope, least, most;
  double precision;  // the relative error of the kernel values
};

// Follows the Newton direction, holding each variable at the bound that it meets, where its change
// is exactly `least` or `most`. Returns nothing if that gains nothing, or K is not definite.
std::vector<double> newton_step(const FreeProblem& problem);

}  // namespace kinlearn

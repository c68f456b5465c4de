// A Newton step on the free variables. Where the kernel matrix is nearly singular, as with a large
// C or unscaled features, pair updates zigzag for millions of steps along a valley that this
// crosses in one.
#pragma once

#include <vector>

#include "index.hpp"

namespace kinlearn {

// Minimise ½ dᵀ K d - slopeᵀ d, for least <= d <= most and Σ d = 0 on each side of `split`.
template <class T>
struct FreeProblem {
  // K(i, j) is `rows[i][places[j]]`.
  std::vector<const T*> rows;
  Indices places;
  std::vector<double> slope, least, most;
  Index split;

  double kernel(Index i, Index j) const { return rows[i][places[j]]; }
};

// Follows the Newton direction, holding each variable at the bound that it meets, where its change
// is exactly `least` or `most`. Returns nothing if K is not definite.
template <class T>
std::vector<double> newton_step(const FreeProblem<T>& problem, int threads);

}  // namespace kinlearn

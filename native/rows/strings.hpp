// String kernels that compare characters: one string against a vector of others at a time.
#pragma once

#include <cstdint>

#include "rows/rows.hpp"

namespace kinlearn {

// Strings as code points. The value of two strings is multiplied by the scale of each. Rows do not
// own them.
struct Strings {
  Ragged<const std::uint32_t> characters;
  std::span<const double> scales;
};

// The sum, over pairs of equal subsequences of `length` characters, of `decay` to the power of the
// characters skipped inside both.
RowsPointer<double> subsequence_rows(const Strings& strings, Index length, double decay);

// The sum, over k up to `degree`, of 2 (degree - k + 1) for each position with the same k-mer.
RowsPointer<double> weighted_degree_rows(const Strings& strings, Index degree);

}  // namespace kinlearn

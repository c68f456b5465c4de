// The kinds of row that the tile engine compares, and the ways to build one kind from another.
// None of them owns its arrays or its inner rows.
#pragma once

#include "rows/rows.hpp"
#include "rows/source.hpp"

namespace kinlearn {

// What is accumulated over the features of two rows.
enum class Measure {
  dot,                // Σ a b
  paired_dot,         // Σ a b, plus a term for each row, for dense rows only
  squared_euclidean,  // Σ (a - b)²
  manhattan,          // Σ |a - b|
  chebyshev,          // max |a - b|
  minkowski,          // Σ |a - b|^p
  chi_square,         // Σ (a - b)² / (a + b), for a, b >= 0
  harmonic,           // Σ a b / (a + b), for a, b >= 0
  intersection,       // Σ min(a, b), for a, b >= 0
  mismatches,         // the number of features where a != b
  known_squares,      // Σ (a - b)², where neither is NaN
};

// Dense sums restart after this many features, so their rounding error grows as
// kFeatureRun + features / kFeatureRun rather than as the number of features.
constexpr Index kFeatureRun = 64;

// The rows in a strip of dense values, which a weighted sum adds up before it widens to float64.
constexpr Index kDenseStripRows = 12;

// A panel should stay in the second-level cache.
constexpr Index kPanelBytes = 320 * 1024;

RowsPointer<double> dense_rows(const Source& source, Measure measure, double p);
RowsPointer<float> dense_rows(Matrix<const float> values, Measure measure, double p);

// out = (rows - centre) * scale, rounded once. `measure` is either kind of dot product. `norms`
// gets its value for each rounded row with itself. A sum of `dot` errs by at most 2^-24
// sqrt(rounding_bound[a] rounding_bound[b]). With `paired_dot`, the sum and the rounding of the
// rows together move the squared distance by at most 2^-24 (rounding_bound[a] + rounding_bound[b]).
void to_float32(const Source& rows, std::span<const double> centre, double scale, Measure measure,
                Matrix<float> out, std::span<double> norms, std::span<double> rounding_bound,
                int threads);

// The dot product, skipping zeros. Unlike the others, it keeps its own copy of the values.
template <class T>
RowsPointer<T> skipping_rows(const Source& source);

// Each row's features are sorted and distinct.
RowsPointer<double> sparse_rows(Ragged<const Index> features, std::span<const double> values,
                                Measure measure, double p);

// Values computed beforehand: `matrix[c][r]` for packed row `c` and streamed row `r`.
template <class T>
RowsPointer<T> matrix_rows(Matrix<const T> matrix, bool symmetric);

// What is applied to each value v of the inner rows.
enum class Profile {
  exp,    // exp(scale v + shift), for scale v <= 0 and a shift far from overflow
  power,  // (scale v + shift)^degree
  root,   // v^scale, for v >= 0 and 0 < scale <= 1
  tanh,   // tanh(scale v + shift)
};

template <class T>
RowsPointer<T> profiled_rows(const Rows<T>& inner, Profile profile, double scale, double shift,
                             Index degree);

// K(a, a) + K(b, b) - 2 K(a, b), or 0 where that is below `noise` times the first two terms.
template <class T>
RowsPointer<T> distance_rows(const Rows<T>& inner, std::span<const T> diagonal, double noise);

enum class Combination { sum, product, quotient };

template <class T>
RowsPointer<T> combined_rows(const Rows<T>& left, const Rows<T>& right, Combination combination);

// Values kept from earlier. Rows fall into groups, and row `r` against the whole of group `g` lies
// in the arena from `starts[g][r]` on, if that is not negative.
template <class T>
struct Kept {
  std::span<const T> arena;
  Matrix<const Index> starts;
  Indices group_of;
  Indices place_in_group;
};

// The inner rows against themselves, read from `kept` where they are there.
template <class T>
RowsPointer<T> cached_rows(const Rows<T>& inner, Kept<T> kept);

}  // namespace kinlearn

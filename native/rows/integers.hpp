// Dense rows rounded to small integers.
#pragma once

#include "rows/engine.hpp"

namespace kinlearn {

// Whether one instruction multiplies and adds more 16-bit integers than floats, and more of the
// integers that hold levels. Arm has such an instruction for bytes alone.
extern const bool kShortsPay, kLevelsPay;

// With at most this many columns, every sum below fits in 32 bits.
constexpr Index kMostIntegerColumns = 1 << 14;

constexpr double kInt16Length = 32'000;

// Each (row - centre) * scale is brought to `kInt16Length` and rounded to 16 bits. Their values are
// dot products, and those of rows that are not finite have no meaning. `norms` gets each sum of
// squares before rounding.
RowsPointer<float> int16_rows(const Source& source, std::span<const double> centre, double scale,
                              std::span<double> norms, int threads);

// How many levels one lane multiplies at once.
extern const Index kLevelsPerWord;

// In column k, the values origin[k] + i step, for i from 0 to 255.
struct Levels {
  std::span<const double> origin;
  double step;
};

// Each value is rounded to the nearest level, which moves row `r` by at most `moved[r]` steps.
// Their values are `scale` times the squared Euclidean or the Manhattan distance, in steps.
template <class T>
RowsPointer<T> quantized_rows(const Source& source, Levels levels, Measure measure, double scale,
                              std::span<double> moved, int threads);

// Whether narrow levels multiply four to a lane where whole bytes do not.
extern const bool kNarrowLevelsPay;

// Narrow levels go this far either way, so that two products with twice as much fit in 16 bits.
constexpr Index kNarrowReach = 90;

// The words of four levels that are summed in 16 bits, half of each word to a sum.
constexpr Index kNarrowRun = 16;

// As `quantized_rows` for the Euclidean distance, with i up to 2 `kNarrowReach`. A stretch of a row
// so far from the middle level that its sum could overflow is drawn in, which counts as a move.
RowsPointer<float> narrow_rows(const Source& source, Levels levels, double scale,
                               std::span<double> moved, int threads);

}  // namespace kinlearn

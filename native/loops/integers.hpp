// Dense rows rounded to small integers.
#pragma once

#include "loops/rows.hpp"

namespace kinlearn {

// Whether the processor multiplies pairs of 16-bit integers in one instruction.
#if defined(__x86_64__)
constexpr bool kRoundingPays = true;
#else
constexpr bool kRoundingPays = false;
#endif

// With at most this many columns, every sum below fits in 32 bits.
constexpr Index kMostRoundedColumns = 1 << 14;

constexpr double kRoundedLength = 32'000;

// Each row is scaled to `kRoundedLength` and rounded to 16 bits. Their values are dot products, and
// those of rows that are not finite have no meaning.
RowsPointer<float> rounded_rows(Matrix<const float> values);

// How many levels one lane multiplies at once.
extern const Index kLevelsPerWord;

// The values origin + i step, for i from 0 to 255.
struct Levels {
  double origin, step;
};

// Each value is rounded to the nearest level, which moves row `r` by at most `moved[r]` steps.
// Their values are `scale` times the squared distance in steps.
template <class T>
RowsPointer<T> level_rows(Matrix<const double> values, Levels levels, double scale,
                          std::span<double> moved);

}  // namespace kinlearn

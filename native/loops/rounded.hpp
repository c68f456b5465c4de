// Rows rounded to 16-bit integers. A processor may multiply twice as many of those as of floats.
#pragma once

#include "loops/rows.hpp"

namespace kinlearn {

// Each row is scaled to this length before it is rounded, so every product fits in 32 bits.
constexpr double kRoundedLength = 32'000;
constexpr Index kMostRoundedColumns = 1 << 16;

#if defined(__x86_64__)
constexpr bool kRoundingPays = true;
#else
constexpr bool kRoundingPays = false;
#endif

// Their values are dot products. Those of rows that are not finite have no meaning.
RowsPointer<float> rounded_rows(Matrix<const float> values);

}  // namespace kinlearn

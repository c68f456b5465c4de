// Summing rows by weight: within a strip in its own precision, and across strips in float64.
#pragma once

#include "reduce/sweep.hpp"

namespace kinlearn {

// total[c] += Σ_r weight(r) rows[r][c], where the rows are padded as a strip's are.
template <class T>
inline void add_weighted(Matrix<const T> rows, auto weight, double* total) {
  constexpr int vectors = kStripPadding<T> / kLanes<T>;
  const auto add_bands = [&]<int Bands>(Index c) {
    Vec<T> sums[Bands * vectors] = {};
    for (Index r = 0; r < rows.rows; ++r) {
      const Vec<T> factor = broadcast(static_cast<T>(weight(r)));
#pragma GCC unroll 8
      for (int v = 0; v < Bands * vectors; ++v) {
        sums[v] = multiply_add(factor, load(rows[r] + c + v * kLanes<T>), sums[v]);
      }
    }
    T narrow[Bands * kStripPadding<T>];
    std::memcpy(narrow, sums, sizeof sums);
    for (Index i = 0; i < std::ssize(narrow); i += kLanes<double>) {
      store(total + c + i, load(total + c + i) + load_widened(narrow + i));
    }
  };
  constexpr int bands = 8 / vectors;
  Index c = 0;
  for (; c + bands * kStripPadding<T> <= rows.columns; c += bands * kStripPadding<T>) {
    add_bands.template operator()<bands>(c);
  }
  for (; c + 2 * kStripPadding<T> <= rows.columns; c += 2 * kStripPadding<T>) {
    add_bands.template operator()<2>(c);
  }
  if (c < rows.columns) add_bands.template operator()<1>(c);
}

// total[c] += Σ_r weights[r] rows[r][c], all in float64. Several rows at once keep memory busy.
template <class T>
void add_widened(std::span<const T* const> rows, std::span<const double> weights,
                 std::span<double> total) {
  constexpr Index together = 8;
  for (Index k = 0; k < std::ssize(rows); k += together) {
    const T* some[together];
    Vec<double> factors[together];
    for (Index r = 0; r < together; ++r) {
      const bool exists = k + r < std::ssize(rows);
      some[r] = rows[exists ? k + r : k];
      factors[r] = broadcast(exists ? weights[k + r] : 0.0);
    }
    for (Index c = 0; c < std::ssize(total); c += kLanes<double>) {
      Vec<double> sum = load(&total[c]);
#pragma GCC unroll 8
      for (Index r = 0; r < together; ++r) {
        sum = multiply_add(factors[r], load_widened(some[r] + c), sum);
      }
      store(&total[c], sum);
    }
  }
}

}  // namespace kinlearn

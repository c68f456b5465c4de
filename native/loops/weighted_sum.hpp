// The reducer that sums rows by weight: within a strip in its own precision, across strips in
// float64.
#pragma once

#include "loops/rows.hpp"
#include "loops/simd.hpp"

namespace kinlearn {

// total[c] += Σ_k weights[k] strip[row(k)][c], for the whole stride of the strip.
template <class T, class RowOf>
inline void add_weighted(Matrix<const T> strip, std::span<const double> weights, RowOf row,
                         double* total) {
  constexpr int vectors = kStripPadding<T> / kLanes<T>;
  const auto add_bands = [&]<int Bands>(Index c) {
    Vec<T> sums[Bands * vectors] = {};
    for (Index k = 0; k < std::ssize(weights); ++k) {
      const Vec<T> weight = broadcast(static_cast<T>(weights[k]));
      const T* const values = strip[row(k)] + c;
#pragma GCC unroll 8
      for (int v = 0; v < Bands * vectors; ++v) {
        sums[v] = multiply_add(weight, load(values + v * kLanes<T>), sums[v]);
      }
    }
    T narrow[Bands * kStripPadding<T>];
    std::memcpy(narrow, sums, sizeof sums);
    for (Index i = 0; i < std::ssize(narrow); ++i) total[c + i] += narrow[i];
  };
  constexpr int bands = 8 / vectors;
  Index c = 0;
  for (; c + bands * kStripPadding<T> <= strip.columns; c += bands * kStripPadding<T>) {
    add_bands.template operator()<bands>(c);
  }
  for (; c < strip.columns; c += kStripPadding<T>) add_bands.template operator()<1>(c);
}

}  // namespace kinlearn

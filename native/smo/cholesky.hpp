// The Cholesky factor of a symmetric matrix: the upper triangle U with Uᵀ U = A.
#pragma once

#include <cmath>
#include <functional>
#include <vector>

#include "simd/simd.hpp"
#include "threads.hpp"

namespace kinlearn {

// U is held in bands of columns, each down to its diagonal, so every loop reads memory in order.
// The square on the diagonal is mirrored, and the identity fills out the last band.
template <class T>
class Cholesky {
  static constexpr Index kTileRows = 4, kVectors = kRegisters / 8, kBand = kVectors * kLanes<T>;
  static constexpr Index kStride = 64;
  using BandRow = Vec<T>[kVectors];

 public:
  // `entry(i, j)` gives A.
  Cholesky(Index size, int threads, auto entry)
      : size_(size), padded_(round_up(size, kBand)), u_(padded_ * (padded_ + kBand) / 2) {
    const Index bands = padded_ / kBand;
    threads = threads_for(0.1 * size * size * size, threads);
    parallel_for(bands, threads, [&](Index band) {
      for (Index i = band * kBand; i < (band + 1) * kBand; ++i) {
        for (Index left = band * kBand; left < padded_; left += kBand) {
          T* const own = row(i, left);
          const Index count = i < size ? std::min(kBand, size - left) : 0;
          for (Index c = 0; c < count; ++c) own[c] = entry(i, left + c);
          for (Index c = count; c < kBand; ++c) own[c] = i == left + c;
        }
      }
    });
    // A few bands are finished in turn, and then their rows in all later bands at once.
    for (Index top = 0; top < padded_ && definite_; top += kStride) {
      const Index end = std::min(top + kStride, padded_);
      for (Index left = top; left < end; left += kBand) finish_band(top, left);
      parallel_for((padded_ - end) / kBand, threads, [&](Index band) {
        for (Index i = top; i < end; i += kTileRows) factor_tile(i, end + band * kBand);
      });
    }
  }

  bool definite() const { return definite_; }

  // Returns U⁻ᵀ x, for an x that is 0 before `first`.
  std::vector<double> forward(std::span<const double> x, Index first = 0) const {
    std::vector<T> y = padded(x), solved(padded_);
    for (Index left = first / kBand * kBand; left < padded_; left += kBand) {
      BandRow rest[1];
      std::memcpy(rest, &y[left], sizeof rest);
      subtract_rows(rest, left, first, left, [&](Index k, int) { return solved[k]; });
      std::memcpy(&y[left], rest, sizeof rest);
      for (Index i = left; i < left + kBand; ++i) solved[i] = eliminate(i, left, &y[left]);
    }
    return {solved.begin(), solved.begin() + size_};
  }

  // Returns U⁻¹ x.
  std::vector<double> backward(std::span<const double> x) const {
    std::vector<T> y = padded(x), solved(padded_);
    for (Index left = padded_ - kBand; left >= 0; left -= kBand) {
      for (Index i = left + kBand - 1; i >= left; --i) solved[i] = eliminate(i, left, &y[left]);
      for (Index i = 0; i < left; ++i) y[i] -= dot(row(i, left), &solved[left]);
    }
    return {solved.begin(), solved.begin() + size_};
  }

 private:
  T* row(Index i, Index left) const { return &u_[left * (left + kBand) / 2 + i * kBand]; }
  T& at(Index i, Index j) const { return row(i, j / kBand * kBand)[j % kBand]; }

  std::vector<T> padded(std::span<const double> x) const {
    std::vector<T> y(padded_);
    std::ranges::copy(x, y.begin());
    return y;
  }

  // Solves for unknown `i`, and takes it out of its band's other equations.
  T eliminate(Index i, Index left, T* equations) const {
    const T solved = equations[i - left] * (1 / row(i, left)[i - left]);
    subtract_row(equations, solved, row(i, left));
    return solved;
  }

  void finish_band(Index first, Index left) {
    for (Index top = first; top < left + kBand; top += kTileRows) factor_tile(top, left);
    for (Index i = 0; i < kBand; ++i) {
      for (Index j = 0; j < i; ++j) row(left + i, left)[j] = row(left + j, left)[i];
    }
  }

  void factor_tile(Index top, Index left) {
    BandRow rest[kTileRows];
    std::memcpy(rest, row(top, left), sizeof rest);
    const T* const above = &at(0, top);
    subtract_rows(rest, left, 0, top, [&](Index k, int r) { return above[k * kBand + r]; });
    std::memcpy(row(top, left), rest, sizeof rest);
    for (Index i = top; i < top + kTileRows; ++i) {
      T* const own = row(i, left);
      for (Index k = top; k < i; ++k) subtract_row(own, at(k, i), row(k, left));
      if (i >= left) definite_ &= at(i, i) > 0;
      const T scale = 1 / (i < left ? at(i, i) : std::sqrt(at(i, i)));
      for (Index c = 0; c < kBand; c += kLanes<T>) store(own + c, load(own + c) * scale);
    }
  }

  // rest[r] -= Σ factor(k, r) U[k], over one band and for first <= k < end.
  template <int Height>
  [[gnu::always_inline]] void subtract_rows(BandRow (&rest)[Height], Index left, Index first,
                                            Index end, auto factor) const {
    for (Index k = first; k < end; ++k) {
#pragma GCC unroll 4
      for (int r = 0; r < Height; ++r) {
#pragma GCC unroll 4
        for (int v = 0; v < kVectors; ++v) {
          const Vec<T> values = load(row(k, left) + v * kLanes<T>);
          rest[r][v] = multiply_add(-values, broadcast(factor(k, r)), rest[r][v]);
        }
      }
    }
  }

  static void subtract_row(T* from, T factor, const T* values) {
#pragma GCC unroll 4
    for (Index c = 0; c < kBand; c += kLanes<T>) {
      store(from + c, multiply_add(broadcast(-factor), load(values + c), load(from + c)));
    }
  }

  static T dot(const T* a, const T* b) {
    Vec<T> sum = load(a) * load(b);
    for (Index c = kLanes<T>; c < kBand; c += kLanes<T>) {
      sum = multiply_add(load(a + c), load(b + c), sum);
    }
    return fold(sum, std::plus{});
  }

  const Index size_, padded_;
  const Buffer<T> u_;
  bool definite_ = true;
};

}  // namespace kinlearn

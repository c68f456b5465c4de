// Elementary functions on vectors, accurate to a few units in the last place.
#pragma once

#include <array>
#include <numbers>

#include "simd/simd.hpp"

namespace kinlearn {

// The Taylor series of 2^x, long enough for |x| <= 1/2.
template <class T>
constexpr auto kExp2Series = [] {
  std::array<T, sizeof(T) == 4 ? 7 : 13> series{};
  double term = 1;
  for (int k = 0; k < std::ssize(series); ++k) {
    series[k] = static_cast<T>(term);
    term *= std::numbers::ln2 / (k + 1);
  }
  return series;
}();

// 2^x, where that is finite. It gives 0 well before the subnormal numbers, which slow some
// processors down a hundredfold, and for NaN, which only an overflowing distance can cause.
template <class V>
inline V exp2(V x) {
  using T = Lane<V>;
  constexpr int mantissa = std::numeric_limits<T>::digits - 1;
  constexpr T lowest = std::numeric_limits<T>::min_exponent + 2 * mantissa;
  const auto series = [](V fraction) {
    V sum = broadcast(kExp2Series<T>.back());
#pragma GCC unroll 16
    for (int k = std::ssize(kExp2Series<T>) - 2; k >= 0; --k) {
      sum = multiply_add(sum, fraction, broadcast(kExp2Series<T>[k]));
    }
    return sum;
  };
#if defined(__AVX512F__)
  constexpr int nearest = _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC;
  if constexpr (sizeof(T) == 4) {
    const V fraction = _mm512_maskz_reduce_ps(0xffff, x, nearest);
    const auto in_range = _mm512_cmp_ps_mask(x, broadcast(lowest), _CMP_GT_OQ);
    return _mm512_maskz_scalef_ps(in_range, series(fraction), x - fraction);
  } else {
    const V fraction = _mm512_maskz_reduce_pd(0xff, x, nearest);
    const auto in_range = _mm512_cmp_pd_mask(x, broadcast(lowest), _CMP_GT_OQ);
    return _mm512_maskz_scalef_pd(in_range, series(fraction), x - fraction);
  }
#else
  using Bits = typename VectorOf<std::make_unsigned_t<Lane<Mask<T>>>>::type;
  // Adding this rounds to a whole number, and leaves that number in the lowest bits.
  constexpr T rounder = T(1.5) * T(Index{1} << mantissa);
  const V rounded = x + rounder;
  const V sum = series(x - (rounded - rounder));
  const Bits scaled = std::bit_cast<Bits>(sum) + (std::bit_cast<Bits>(rounded) << mantissa);
  return std::bit_cast<V>(scaled & std::bit_cast<Bits>(x > lowest));
#endif
}

// log2(x), for a normal, positive x. With x = m 2^e and m near 1, it sums the series of
// atanh((m - 1) / (m + 1)).
template <class V>
inline V log2(V x) {
  using T = Lane<V>;
  using Bits = Mask<T>;
  constexpr int mantissa = std::numeric_limits<T>::digits - 1, terms = sizeof(T) == 4 ? 4 : 10;
  constexpr T rounder = T(1.5) * T(Index{1} << mantissa);

  const Bits bits = std::bit_cast<Bits>(x);
  const Bits whole =
      (bits - std::bit_cast<Bits>(broadcast(std::numbers::sqrt2_v<T> / 2))) >> mantissa;
  const V near_one = std::bit_cast<V>(bits - (whole << mantissa));
  const V exponent = std::bit_cast<V>(whole + std::bit_cast<Bits>(broadcast(rounder))) - rounder;
  const V ratio = (near_one - 1) / (near_one + 1), square = ratio * ratio;
  V sum{};
#pragma GCC unroll 16
  for (int k = terms - 1; k >= 0; --k) {
    sum = multiply_add(sum, square, broadcast(T(2 * std::numbers::log2e / (2 * k + 1))));
  }
  return multiply_add(sum, ratio, exponent);
}

// x^exponent, for 0 < exponent <= 1. It keeps infinity and NaN, and gives 0 for a subnormal x.
template <class V>
inline V root(V x, Lane<V> exponent) {
  using Limits = std::numeric_limits<Lane<V>>;
  const V result = x >= Limits::min() ? exp2(log2(x) * exponent) : V{};
  return x < Limits::max() / 4 ? result : x;
}

// Its error is absolute rather than relative near 0.
template <class V>
inline V tanh(V x) {
  using T = Lane<V>;
  const V decay = exp2(abs(x) * (-2 * std::numbers::log2e_v<T>));
  const V size = (1 - decay) / (1 + decay);
  return x < 0 ? -size : x > 0 ? size : x;
}

template <class V>
inline V power(V base, Index exponent) {
  V result = V{} + 1;
  for (; exponent > 1; exponent /= 2, base *= base) {
    if (exponent % 2) result *= base;
  }
  return exponent ? result * base : result;
}

}  // namespace kinlearn

// Vectors as wide as the instruction set being compiled, and named operations on them.
// Arithmetic, comparisons and `mask ? a : b` come with the compiler's vector types.
#pragma once

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>

#include "index.hpp"
#include "simd/buffer.hpp"

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace kinlearn {

#if defined(__AVX512F__)
constexpr int kVectorBytes = 64, kRegisters = 32;
#elif defined(__AVX2__)
constexpr int kVectorBytes = 32, kRegisters = 16;
#elif defined(__aarch64__)
constexpr int kVectorBytes = 16, kRegisters = 32;
#else
constexpr int kVectorBytes = 16, kRegisters = 16;
#endif

template <class T>
struct VectorOf {
  typedef T type __attribute__((vector_size(kVectorBytes)));
};

template <class T>
using Vec = typename VectorOf<T>::type;

// The type of one lane of a vector.
template <class V>
using Lane = std::remove_cvref_t<decltype(std::declval<V>()[0])>;

// What comparing two `Vec<T>` gives: integer lanes of the same width, all ones where true.
template <class T>
using Mask = decltype(Vec<T>{} < Vec<T>{});

template <class T>
constexpr Index kLanes = kVectorBytes / sizeof(T);

template <class T>
constexpr T kInfinity = std::numeric_limits<T>::infinity();

template <class T>
inline Vec<T> load(const T* from) {
  Vec<T> vector;
  std::memcpy(&vector, from, sizeof vector);
  return vector;
}

// Loads as many values as a vector of doubles holds.
inline Vec<double> load_widened(const double* from) { return load(from); }

inline Vec<double> load_widened(const float* from) {
#if defined(__AVX512F__)
  return _mm512_maskz_cvtps_pd(0xff, _mm256_loadu_ps(from));
#elif defined(__AVX2__)
  return _mm256_cvtps_pd(_mm_loadu_ps(from));
#else
  return Vec<double>{from[0], from[1]};
#endif
}

template <class T>
inline void store(T* to, Vec<T> vector) {
  // Unlike memcpy, a typed store tells the compiler that it cannot change a pointer or a count.
  typedef T Unaligned __attribute__((vector_size(kVectorBytes), aligned(alignof(T))));
  *reinterpret_cast<Unaligned*>(to) = vector;
}

template <class T>
inline Vec<T> broadcast(T value) {
  return value - Vec<T>{};
}

// `min` and `max` give `b` where either is NaN.
template <class V>
inline V min(V a, V b) {
  return a < b ? a : b;
}

template <class V>
inline V max(V a, V b) {
  return a > b ? a : b;
}

template <class V>
inline V abs(V a) {
  using Bits = Mask<Lane<V>>;
  return std::bit_cast<V>(std::bit_cast<Bits>(a) & std::numeric_limits<Lane<Bits>>::max());
}

template <class V>
inline V sqrt(V a) {
  for (int lane = 0; lane < kLanes<Lane<V>>; ++lane) a[lane] = std::sqrt(a[lane]);
  return a;
}

// a * b + c, rounded once where the processor can.
template <class V>
inline V multiply_add(V a, V b, V c) {
  [[maybe_unused]] constexpr bool single = sizeof(Lane<V>) == 4;
#if defined(__AVX512F__)
  if constexpr (single) return _mm512_fmadd_ps(a, b, c);
  if constexpr (!single) return _mm512_fmadd_pd(a, b, c);
#elif defined(__AVX2__)
  if constexpr (single) return _mm256_fmadd_ps(a, b, c);
  if constexpr (!single) return _mm256_fmadd_pd(a, b, c);
#elif defined(__aarch64__)
  if constexpr (single) return vfmaq_f32(c, a, b);
  if constexpr (!single) return vfmaq_f64(c, a, b);
#else
  return a * b + c;
#endif
}

// Combines all the lanes into one value, pairwise.
template <class V, int Half = kLanes<Lane<V>> / 2>
inline Lane<V> fold(V vector, auto combine) {
  const V other = [&]<int... I>(std::integer_sequence<int, I...>) {
    return __builtin_shufflevector(vector, vector, (I ^ Half)...);
  }(std::make_integer_sequence<int, kLanes<Lane<V>>>{});
  if constexpr (Half == 1) {
    return combine(vector, other)[0];
  } else {
    return fold<V, Half / 2>(combine(vector, other), combine);
  }
}

template <class V>
inline Lane<V> highest_lane(V vector) {
  return fold(vector, [](V a, V b) { return max(a, b); });
}

template <class V>
inline Lane<V> lowest_lane(V vector) {
  return fold(vector, [](V a, V b) { return min(a, b); });
}

// Bit `i` is set where lane `i` of a mask is true. For lanes of 4 or 8 bytes.
template <class M>
inline unsigned true_lanes(M mask) {
  [[maybe_unused]] constexpr bool single = sizeof(Lane<M>) == 4;
#if defined(__AVX512F__)
  const auto bits = std::bit_cast<__m512i>(mask);
  return single ? _mm512_movepi32_mask(bits) : _mm512_movepi64_mask(bits);
#elif defined(__AVX2__)
  return single ? _mm256_movemask_ps(std::bit_cast<__m256>(mask))
                : _mm256_movemask_pd(std::bit_cast<__m256d>(mask));
#elif defined(__x86_64__)
  return single ? _mm_movemask_ps(std::bit_cast<__m128>(mask))
                : _mm_movemask_pd(std::bit_cast<__m128d>(mask));
#else
  unsigned bits = 0;
  for (int lane = 0; lane < kLanes<Lane<M>>; ++lane) bits |= (mask[lane] & 1) << lane;
  return bits;
#endif
}

// `true_lanes(a >= b)`, which compilers do not see to be one instruction of AVX-512.
template <class V>
inline unsigned lanes_at_least(V a, V b) {
#if defined(__AVX512F__)
  if constexpr (sizeof(Lane<V>) == 4) return _mm512_cmp_ps_mask(a, b, _CMP_GE_OQ);
  if constexpr (sizeof(Lane<V>) == 8) return _mm512_cmp_pd_mask(a, b, _CMP_GE_OQ);
#else
  return true_lanes(a >= b);
#endif
}

}  // namespace kinlearn

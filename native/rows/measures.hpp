// The arithmetic of each measure: how one feature enters the running total.
#pragma once

#include <cmath>
#include <cstdint>
#include <stdexcept>

#include "rows/engine.hpp"
#include "simd/functions.hpp"

namespace kinlearn::measures {

using kinlearn::abs;

struct Summed {
  static constexpr double cost = 1;       // of one feature, in multiply-adds
  static constexpr bool overlap = false;  // whether only features that both rows have count

  template <class V>
  static V merge(V left, V right) {
    return left + right;
  }
};

// A bin that is empty in both rows divides 0 by this rather than by 0.
template <class V>
inline V nonzero(V denominator) {
  return max(denominator, broadcast(std::numeric_limits<Lane<V>>::min()));
}

struct Dot : Summed {
  static constexpr bool overlap = true;
  auto add(auto total, auto a, auto b) const { return multiply_add(a, b, total); }
};

// Winograd's (1968) product of two features at once, (a₀ + b₁)(a₁ + b₀), which trades a
// multiplication for two additions. What it adds to a·b depends on each row alone, so the distance
// that it induces is the Euclidean one. Every third feature goes alone, to keep the multipliers
// busy.
struct PairedDot : Dot {
  auto add_pair(auto total, auto a0, auto a1, auto b0, auto b1) const {
    return multiply_add(a0 + b1, a1 + b0, total);
  }

  // Bit `i` is set if feature `i` of a run of this length is the first of a pair.
  static constexpr std::uint64_t pairs_in(Index length) {
    static_assert(kFeatureRun <= 64);
    return 0x1249249249249249 & ((std::uint64_t{1} << length / 3 * 3) - 1);
  }
};

template <class M>
constexpr bool is_paired = std::is_same_v<M, PairedDot>;

struct SquaredEuclidean : Summed {
  static constexpr double cost = 1.5;
  auto add(auto total, auto a, auto b) const { return multiply_add(a - b, a - b, total); }
};

struct Manhattan : Summed {
  static constexpr double cost = 2;
  auto add(auto total, auto a, auto b) const { return total + abs(a - b); }
};

struct Chebyshev : Summed {
  static constexpr double cost = 2;
  auto add(auto total, auto a, auto b) const { return max(total, abs(a - b)); }
  static auto merge(auto left, auto right) { return max(left, right); }
};

struct Minkowski : Summed {
  static constexpr double cost = 50;
  double p;

  template <class V>
  [[gnu::noinline]] V add(V total, V a, V b) const {
    V gap = abs(a - b);
    if (p < 64 && p == std::floor(p)) return total + power(gap, static_cast<Index>(p));
    for (Index lane = 0; lane < kLanes<Lane<V>>; ++lane) gap[lane] = std::pow(gap[lane], p);
    return total + gap;
  }
};

struct ChiSquare : Summed {
  static constexpr double cost = 10;
  auto add(auto total, auto a, auto b) const {
    return multiply_add(a - b, (a - b) / nonzero(a + b), total);
  }
};

struct Harmonic : Summed {
  static constexpr double cost = 10;
  static constexpr bool overlap = true;
  auto add(auto total, auto a, auto b) const {
    return multiply_add(min(a, b), max(a, b) / nonzero(a + b), total);
  }
};

struct Intersection : Summed {
  static constexpr double cost = 2;
  static constexpr bool overlap = true;
  auto add(auto total, auto a, auto b) const { return total + min(a, b); }
};

struct Mismatches : Summed {
  static constexpr double cost = 2;
  auto add(auto total, auto a, auto b) const { return a != b ? total + 1 : total; }
};

struct KnownSquares : Summed {
  static constexpr double cost = 3;
  template <class V>
  V add(V total, V a, V b) const {
    return total + max((a - b) * (a - b), V{});
  }
};

// Calls `use` with the struct that `measure` names.
auto visit(Measure measure, double p, auto use) {
  switch (measure) {
    case Measure::paired_dot:
      throw std::invalid_argument("only dense rows can be paired");
    case Measure::dot:
      return use(Dot{});
    case Measure::squared_euclidean:
      return use(SquaredEuclidean{});
    case Measure::manhattan:
      return use(Manhattan{});
    case Measure::chebyshev:
      return use(Chebyshev{});
    case Measure::minkowski:
      return use(Minkowski{{}, p});
    case Measure::chi_square:
      return use(ChiSquare{});
    case Measure::harmonic:
      return use(Harmonic{});
    case Measure::mismatches:
      return use(Mismatches{});
    case Measure::known_squares:
      return use(KnownSquares{});
    case Measure::intersection:
      break;
  }
  return use(Intersection{});
}

}  // namespace kinlearn::measures

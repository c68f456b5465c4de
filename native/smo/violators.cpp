// Finding the variables that stand in the way of optimality.
#include <array>
#include <cstdint>
#include <vector>

#include "simd/simd.hpp"
#include "smo/pairs.hpp"

namespace kinlearn {

void find_slopes(const Variables& v, std::span<double> rise, std::span<double> fall,
                 std::span<double> top, std::span<double> bottom) {
  constexpr Index lanes = kLanes<double>;
  const Vec<double> epsilon = broadcast(v.epsilon), blocked = broadcast(Variables::kBlocked);
  for (Index b = 0; b < v.sides(); ++b) {
    Vec<double> highest = -blocked, lowest = blocked;
    Index i = v.offsets[b];
    for (; i + lanes <= v.offsets[b + 1]; i += lanes) {
      const Vec<double> score = load(&v.score[i]), coef = load(&v.coef[i]);
      const Vec<double> up = coef < load(&v.upper[i]) ? (coef >= 0 ? -epsilon : epsilon) : -blocked;
      const Vec<double> down = coef > load(&v.lower[i]) ? (coef > 0 ? -epsilon : epsilon) : blocked;
      store(&rise[i], score + up);
      store(&fall[i], score + down);
      highest = max(highest, score + up);
      lowest = min(lowest, score + down);
    }
    top[b] = highest_lane(highest);
    bottom[b] = lowest_lane(lowest);
    for (; i < v.offsets[b + 1]; ++i) {
      top[b] = max(top[b], rise[i] = v.score[i] + v.rise_offset(i));
      bottom[b] = min(bottom[b], fall[i] = v.score[i] + v.fall_offset(i));
    }
  }
}

namespace {

constexpr int kDigitBits = 8;

// A whole number that rises with the value. Adding 0 makes the two zeros one.
std::uint64_t ordered_bits(double value) {
  const auto bits = std::bit_cast<std::int64_t>(value + 0.0);
  return bits ^ (bits >> 63 | std::numeric_limits<std::int64_t>::min());
}

// Radix selection, which overwrites the keys. Returns the least of the `count` highest, and how
// many of those equal it.
std::pair<std::uint64_t, Index> cut_after(std::span<std::uint64_t> keys, Index count) {
  while (true) {
    const auto [low, high] = std::ranges::minmax(keys);
    if (low == high) return {low, count};
    const int shift = std::max<int>(std::bit_width(high - low) - kDigitBits, 0);
    std::array<Index, 1 << kDigitBits> sizes{};
    for (const auto key : keys) ++sizes[(key - low) >> shift];
    std::uint64_t digit = (high - low) >> shift;
    for (; count > sizes[digit]; --digit) count -= sizes[digit];
    Index kept = 0;
    for (const auto key : keys) keys[kept] = key, kept += (key - low) >> shift == digit;
    keys = keys.first(kept);
  }
}

}  // namespace

void mark_extremes(Ragged<const double> values, double sign, std::span<const double> limits,
                   Indices quotas, std::span<bool> marked) {
  std::vector<std::uint64_t> keys;
  for (Index b = 0; b < values.size(); ++b) {
    if (quotas[b] <= 0) continue;
    const Buffer<Index> places(values[b].size());
    const double limit = sign * limits[b];
    Index count = 0;
    for (Index i = values.offsets[b]; i < values.offsets[b + 1]; ++i) {
      places[count] = i;
      count += Index{sign * values.items[i] > limit} & Index{!marked[i]};
    }
    const auto key_of = [&](Index k) { return ordered_bits(sign * values.items[places[k]]); };
    keys.resize(count);
    for (Index k = 0; k < count; ++k) keys[k] = key_of(k);
    if (count == 0) continue;
    auto [least, equals] = cut_after(keys, std::min(quotas[b], count));
    for (Index k = 0; k < count; ++k) {
      const std::uint64_t key = key_of(k);
      marked[places[k]] = key == least ? equals-- > 0 : key > least;
    }
  }
}

}  // namespace kinlearn

// A rough order statistic. Counting takes whole vectors, so a few steps of bisection are far
// quicker than an exact selection.
#pragma once

#include <vector>

#include "simd/simd.hpp"

namespace kinlearn {

// Returns a value that at least `fewest` of the items' numbers reach, or else minus infinity. Ties
// and outliers aside, at most `most` reach it. A NaN reaches nothing.
template <class Item, class T>
T cutoff(const std::vector<Item>& items, T Item::* number, Index fewest, Index most) {
  constexpr int kSteps = 12;
  std::vector<T> numbers(round_up(items.size(), kLanes<T>), -kInfinity<T>);
  std::ranges::transform(items, numbers.begin(), number);
  const auto for_each_vector = [&](auto use) {
    for (Index i = 0; i < std::ssize(numbers); i += kLanes<T>) use(load(&numbers[i]));
  };

  Vec<T> lows = broadcast(kInfinity<T>), highs = -lows;
  for_each_vector([&](Vec<T> some) {
    const Vec<T> finite = some + 0 * some;  // The others become NaN.
    lows = min(finite, lows);
    highs = max(finite, highs);
  });

  T low = lowest_lane(lows), high = highest_lane(highs), trial = low, found = -kInfinity<T>;
  for (int step = 0; step < kSteps; ++step) {
    Index count = 0;
    for_each_vector(
        [&](Vec<T> some) { count += std::popcount(lanes_at_least(some, broadcast(trial))); });
    const bool is_enough = count >= fewest;
    found = is_enough ? trial : found;
    if (is_enough && count <= most) break;
    low = is_enough ? trial : low;
    high = is_enough ? high : trial;
    trial = low / 2 + high / 2;
  }
  return found;
}

}  // namespace kinlearn

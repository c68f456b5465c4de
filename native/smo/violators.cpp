// Finding the variables that stand in the way of optimality.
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

void mark_extremes(Ragged<const double> values, double sign, std::span<const double> limits,
                   Indices quotas, std::span<bool> marked) {
  std::vector<std::pair<double, Index>> best;  // negated, so that the best sort first
  for (Index b = 0; b < values.size(); ++b) {
    const Index quota = quotas[b];
    if (quota <= 0) continue;
    double limit = -sign * limits[b];
    const auto trim = [&] {
      std::nth_element(best.begin(), best.begin() + quota - 1, best.end());
      best.resize(quota);
      limit = best.back().first;
    };
    best.clear();
    for (Index i = values.offsets[b]; i < values.offsets[b + 1]; ++i) {
      const double key = -sign * values.items[i];
      if (!(key < limit) || marked[i]) continue;
      best.emplace_back(key, i);
      if (std::ssize(best) / 2 >= quota) trim();
    }
    if (std::ssize(best) > quota) trim();
    for (const auto& [key, i] : best) marked[i] = true;
  }
}

}  // namespace kinlearn

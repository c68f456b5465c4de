// What a neighbour search is asked, and what it answers.
#pragma once

#include <cmath>
#include <limits>
#include <vector>

#include "index.hpp"

namespace kinlearn {

// Distance `a` is strictly closer than `b` when `a < b * kStrictly`.
constexpr double kStrictly = 1 - 1e-10;

// A search ranks by keys, which are cheaper than distances: distance = factor * key^(1 / power).
// Keys up to `noise` are rounding errors around 0.
struct Gauge {
  double power;
  double factor;
  double noise;

  double distance(double key) const {
    return factor * (power == 1 ? key : power == 2 ? std::sqrt(key) : std::pow(key, 1 / power));
  }

  // A little more than any key that gives this distance.
  double key_above(double distance) const {
    return std::pow(distance / factor * (1 + 1e-14), power) * (1 + 1e-14) + 1e-320;
  }
};

// Asks for the rows that fewer than `k` rows are strictly closer than, where row `i` stands for
// `counts[i]` identical ones. A list is cut at `limit` entries, which is at least `k`. With
// `radii`, it also ends at its query's radius, and then may have fewer than `k` rows.
struct Request {
  Index k;
  Index limit;
  Indices counts;
  Gauge gauge;
  std::span<const double> radii;

  double radius(Index query) const {
    return radii.empty() ? std::numeric_limits<double>::infinity() : radii[query];
  }

  // A guess at the length of a list.
  Index typical_size() const {
    return std::min<Index>({k, std::ssize(counts), radii.empty() ? k : 256});
  }
};

// One list for each query, stored end to end, each in order of (distance, row).
struct Neighborhoods {
  std::vector<Index> sizes;
  std::vector<double> reaches;  // the distance of the k-th row; infinite if there are fewer
  std::vector<Index> rows;
  std::vector<double> distances;

  void reserve(Index queries, const Request& request) {
    const Index pairs = queries * request.typical_size();
    sizes.reserve(queries);
    reaches.reserve(queries);
    rows.reserve(pairs);
    distances.reserve(pairs);
  }
};

}  // namespace kinlearn

// What a neighbour search is asked, and what it answers.
#pragma once

#include <cmath>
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
};

// Asks for the rows that fewer than `k` rows are strictly closer than, where row `i` stands for
// `counts[i]` identical ones. A list is cut at `limit` entries, which is at least `k`.
struct Request {
  Index k;
  Index limit;
  Indices counts;
  Gauge gauge;
};

// One list for each query, stored end to end, each in order of (distance, row).
struct Neighborhoods {
  std::vector<Index> sizes;
  std::vector<double> reaches;  // the distance of the k-th row; infinite if there are fewer
  std::vector<Index> rows;
  std::vector<double> distances;

  void reserve(Index queries, const Request& request) {
    const Index pairs = queries * std::min(request.k, std::ssize(request.counts));
    sizes.reserve(queries);
    reaches.reserve(queries);
    rows.reserve(pairs);
    distances.reserve(pairs);
  }
};

}  // namespace kinlearn

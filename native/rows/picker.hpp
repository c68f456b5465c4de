// Reading the same few columns out of many rows of values in memory.
#pragma once

#include <stdexcept>
#include <vector>

#include "rows/engine.hpp"
#include "simd/simd.hpp"

namespace kinlearn {

// Wide panels read long stretches of each stored row, which the processor can fetch ahead.
constexpr Workload kStoredWorkload{kDenseStripRows, 1024, 16};

// The stored values of row `id`, which must reach from row `low` to row `high`.
template <class T>
StoredRow<T> stored_between(const Rows<T>& rows, Index id, Index low, Index high) {
  const StoredRow<T> row = rows.stored(id);
  if (low < row.first || high >= row.first + row.count) {
    throw std::invalid_argument("the values of these rows were not stored together");
  }
  return row;
}

// Where most columns have neighbours, as a fold's do, each run of them is copied by whole vectors.
// What a vector writes beyond its run, the next one overwrites.
template <class T>
class Picker {
 public:
  // Column `c` is at `columns[c] - first` in a row.
  Picker(Indices columns, Index first) : count_(columns.size()) {
    const Index last = std::ranges::max(columns);
    Index c = 0;
    while (c + kLanes<T> <= count_ && columns[c] + kLanes<T> <= last + 1) {
      const Index start = c;
      runs_.push_back({columns[start] - first, start});
      while (c < start + kLanes<T> && columns[c] == columns[start] + c - start) ++c;
    }
    if (2 * std::ssize(runs_) > c) runs_.clear(), c = 0;
    for (; c < count_; ++c) singles_.push_back(columns[c] - first);
  }

  // Writes one row of a strip.
  void operator()(const T* from, T* to) const {
    for (const Run& run : runs_) store(to + run.to, load(from + run.from));
    to += count_ - std::ssize(singles_);
#pragma GCC unroll 8
    for (Index place : singles_) *to++ = from[place];
    std::fill_n(to, strip_stride<T>(count_) - count_, T{});
  }

 private:
  struct Run {
    Index from, to;
  };

  const Index count_;
  std::vector<Run> runs_;
  std::vector<Index> singles_;
};

}  // namespace kinlearn

// Running totals of the work done, which benchmarks and tests read. No loop depends on them.
#pragma once

#include <array>
#include <atomic>

#include "index.hpp"

namespace kinlearn {

enum class Arithmetic { int8, int16, float32, float64 };

struct Tally {
  std::array<std::atomic<Index>, 4> values;  // of dense rows, by their `Arithmetic`
  std::atomic<Index> shared_nanoseconds;     // in which at least two threads ran tasks

  void add(Arithmetic arithmetic, Index count) { values[static_cast<int>(arithmetic)] += count; }
};

inline Tally tally;

}  // namespace kinlearn

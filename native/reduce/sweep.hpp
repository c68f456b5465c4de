// The loop that every reducer shares: cut the queries into panels, one task each, and stream the
// reference rows past each panel.
#pragma once

#include <numeric>
#include <vector>

#include "rows/rows.hpp"
#include "simd/simd.hpp"
#include "threads.hpp"

namespace kinlearn {

// Packs `columns` of the queries, and calls `reduce(first, strip)` for successive strips, in which
// row `r` holds the values of `reference[ids[first + r]]`.
template <class T, class Reducer>
void sweep(const Rows<T>& reference, Indices ids, const Rows<T>& queries, Indices columns,
           Reducer&& reduce) {
  const Index height = std::min(reference.workload().strip_rows, std::ssize(ids));
  if (height == 0) return;
  const Index stride = strip_stride<T>(columns.size());
  const Index strips_per_checkpoint = 1 + 1e7 / (height * stride * (1 + reference.workload().cost));
  const auto panel = queries.pack(columns);
  const Buffer<T> strip(height * stride);
  for (Index first = 0, done = 0; first < std::ssize(ids); first += height) {
    const Indices some = slice(ids, first, height);
    panel->compare(reference, some, strip.data());
    reduce(first, Matrix<const T>{strip.data(), std::ssize(some), stride});
    if (++done % strips_per_checkpoint == 0) checkpoint();
  }
}

// The threads to use for this many values.
template <class T>
int threads_for(const Rows<T>& rows, double values, int threads) {
  const Workload workload = rows.workload();
  return workload.threaded ? threads_for(values * (workload.cost + 4), threads) : 1;
}

// A width that cuts `columns` into equal panels, the same number for each thread.
template <class T>
Index panel_width(const Rows<T>& queries, Index columns, int threads) {
  if (columns == 0) return 1;
  const Index panels = round_up(divide_up(columns, queries.workload().panel_columns), threads);
  return strip_stride<T>(divide_up(columns, panels));
}

// Calls `task(first, some)` for each panel's worth of `columns`, on several threads if comparing
// them with `streamed` rows each is enough work.
template <class T, class Task>
void for_each_panel(const Rows<T>& queries, Indices columns, Index streamed, int threads,
                    Task&& task) {
  threads = threads_for(queries, double(columns.size()) * streamed, threads);
  const Index width = panel_width(queries, columns.size(), threads);
  parallel_for(divide_up(columns.size(), width), threads,
               [&](Index panel) { task(panel * width, slice(columns, panel * width, width)); });
}

inline std::vector<Index> count_to(Index size) {
  std::vector<Index> ids(size);
  std::iota(ids.begin(), ids.end(), 0);
  return ids;
}

}  // namespace kinlearn

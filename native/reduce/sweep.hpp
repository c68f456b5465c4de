// The loop that every reducer shares: cut the queries into panels, one task each, and stream the
// reference rows past each panel.
#pragma once

#include <numeric>
#include <vector>

#include "rows/rows.hpp"
#include "simd/simd.hpp"
#include "threads.hpp"

namespace kinlearn {

// Some queries, packed once for any number of passes.
template <class T>
class Sweeper {
 public:
  Sweeper(const Rows<T>& reference, const Rows<T>& queries, Indices columns, Index most_rows)
      : reference_(reference),
        height_(std::clamp<Index>(most_rows, 1, reference.workload().strip_rows)),
        stride_(strip_stride<T>(columns.size())),
        strips_per_checkpoint_(1 + 1e7 / (height_ * stride_ * (1 + reference.workload().cost))),
        panel_(queries.pack(columns)),
        strip_(height_ * stride_) {}

  // Calls `reduce(first, strip)` for successive strips, in which row `r` holds the values of
  // `reference[ids[first + r]]`.
  void operator()(Indices ids, auto&& reduce) {
    for (Index first = 0; first < std::ssize(ids); first += height_) {
      const Indices some = slice(ids, first, height_);
      panel_->compare(reference_, some, strip_.data());
      reduce(first, Matrix<const T>{strip_.data(), std::ssize(some), stride_});
      if (++done_ % strips_per_checkpoint_ == 0) checkpoint();
    }
  }

 private:
  const Rows<T>& reference_;
  const Index height_, stride_, strips_per_checkpoint_;
  const std::unique_ptr<Panel<T>> panel_;
  const Buffer<T> strip_;
  Index done_ = 0;
};

// One pass.
template <class T>
void sweep(const Rows<T>& reference, Indices ids, const Rows<T>& queries, Indices columns,
           auto&& reduce) {
  if (!ids.empty()) Sweeper(reference, queries, columns, std::ssize(ids))(ids, reduce);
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

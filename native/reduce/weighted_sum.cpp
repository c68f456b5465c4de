// The reducer that sums rows by weight: within a strip in its own precision, across strips in
// float64.
#include "reduce/reducers.hpp"
#include "reduce/sweep.hpp"

namespace kinlearn {
namespace {

// total[c] += Σ_k weights[k] strip[row(k)][c], for the whole stride of the strip.
template <class T, class RowOf>
inline void add_weighted(Matrix<const T> strip, std::span<const double> weights, RowOf row,
                         double* total) {
  constexpr int vectors = kStripPadding<T> / kLanes<T>;
  const auto add_bands = [&]<int Bands>(Index c) {
    Vec<T> sums[Bands * vectors] = {};
    for (Index k = 0; k < std::ssize(weights); ++k) {
      const Vec<T> weight = broadcast(static_cast<T>(weights[k]));
      const T* const values = strip[row(k)] + c;
#pragma GCC unroll 8
      for (int v = 0; v < Bands * vectors; ++v) {
        sums[v] = multiply_add(weight, load(values + v * kLanes<T>), sums[v]);
      }
    }
    T narrow[Bands * kStripPadding<T>];
    std::memcpy(narrow, sums, sizeof sums);
    for (Index i = 0; i < std::ssize(narrow); ++i) total[c + i] += narrow[i];
  };
  constexpr int bands = 8 / vectors;
  Index c = 0;
  for (; c + bands * kStripPadding<T> <= strip.columns; c += bands * kStripPadding<T>) {
    add_bands.template operator()<bands>(c);
  }
  for (; c < strip.columns; c += kStripPadding<T>) add_bands.template operator()<1>(c);
}

}  // namespace

template <class T>
void shared_sums(const Rows<T>& reference, Ragged<const Index> rows,
                 std::span<const double> weights, const Rows<T>& queries, Matrix<double> out,
                 int threads) {
  const std::vector<Index> ids = count_to(reference.size()), columns = count_to(queries.size());
  for_each_panel(queries, columns, ids.size(), threads, [&](Index left, Indices some) {
    const Index stride = strip_stride<T>(some.size());
    std::vector<double> totals(rows.size() * stride);
    std::vector<Index> cursors(rows.offsets.begin(), rows.offsets.end());
    sweep(reference, ids, queries, some, [&](Index top, Matrix<const T> strip) {
      for (Index m = 0; m < rows.size(); ++m) {
        const Index first = cursors[m];
        Index& last = cursors[m];
        while (last < rows.offsets[m + 1] && rows.items[last] < top + strip.rows) ++last;
        if (last == first) continue;
        const auto row = [&](Index k) { return rows.items[first + k] - top; };
        add_weighted(strip, weights.subspan(first, last - first), row, &totals[m * stride]);
      }
    });
    for (Index m = 0; m < rows.size(); ++m) {
      std::copy_n(&totals[m * stride], some.size(), out[m] + left);
    }
  });
}

template <class T>
void separate_sums(const Rows<T>& rows, Ragged<const Index> sources,
                   std::span<const double> weights, Ragged<const Index> targets,
                   std::span<double> out, int threads) {
  double values = 0;
  for (Index b = 0; b < targets.size(); ++b)
    values += double(sources[b].size()) * targets[b].size();
  threads = threads_for(rows, values, threads);

  struct Task {
    Index block, left;
    Indices columns;
  };
  std::vector<Task> tasks;
  for (Index b = 0; b < targets.size(); ++b) {
    const Index width = panel_width(rows, targets[b].size(), targets.size() > 1 ? 1 : threads);
    for (Index left = 0; left < std::ssize(targets[b]); left += width) {
      tasks.push_back({b, targets.offsets[b] + left, slice(targets[b], left, width)});
    }
  }

  parallel_for(tasks.size(), threads, [&](Index t) {
    const Task& task = tasks[t];
    std::vector<double> total(strip_stride<T>(task.columns.size()));
    sweep(rows, sources[task.block], rows, task.columns, [&](Index top, Matrix<const T> strip) {
      const auto some = weights.subspan(sources.offsets[task.block] + top, strip.rows);
      add_weighted(strip, some, std::identity{}, total.data());
    });
    std::copy_n(total.begin(), task.columns.size(), &out[task.left]);
  });
}

template void shared_sums(const Rows<float>&, Ragged<const Index>, std::span<const double>,
                          const Rows<float>&, Matrix<double>, int);
template void shared_sums(const Rows<double>&, Ragged<const Index>, std::span<const double>,
                          const Rows<double>&, Matrix<double>, int);
template void separate_sums(const Rows<float>&, Ragged<const Index>, std::span<const double>,
                            Ragged<const Index>, std::span<double>, int);
template void separate_sums(const Rows<double>&, Ragged<const Index>, std::span<const double>,
                            Ragged<const Index>, std::span<double>, int);

}  // namespace kinlearn

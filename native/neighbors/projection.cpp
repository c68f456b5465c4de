#include "neighbors/projection.hpp"

#include "reduce/sweep.hpp"
#include "rows/engine.hpp"

namespace kinlearn {
namespace {

// The rows that are rounded at a time, and that a task takes.
constexpr Index kHeight = 4 * kDenseStripRows, kTaskRows = 16 * kHeight;

Source part_of(Source rows, Index first, Index count) {
  if (rows.wide) rows.wide += first * rows.stored_columns;
  if (rows.narrow) rows.narrow += first * rows.stored_columns;
  if (rows.scales) rows.scales += first;
  rows.rows = count;
  return rows;
}

}  // namespace

void project(const Source& rows, std::span<const double> centre, double scale,
             Matrix<const float> axes, Matrix<float> out, std::span<double> norms, int threads) {
  const Index width = rows.columns(), height = std::min(kHeight, rows.rows);
  const std::vector<Index> axis_ids = count_to(axes.rows), ids = count_to(height);
  const auto columns = dense_rows(axes, Measure::dot, 2);
  threads = threads_for(*columns, double(rows.rows) * axes.rows, threads);
  parallel_for(divide_up(rows.rows, kTaskRows), threads, [&](Index task) {
    const Buffer<float> rounded(height * width);
    const auto held = dense_rows({rounded.data(), height, width}, Measure::dot, 2);
    Sweeper sweeper(*held, *columns, axis_ids, height);
    const Index end = std::min(rows.rows, (task + 1) * kTaskRows);
    for (Index first = task * kTaskRows; first < end; first += height) {
      const Index count = std::min(height, end - first);
      double unused_bounds[kHeight];
      to_float32(part_of(rows, first, count), centre, scale, Measure::dot,
                 {rounded.data(), count, width}, norms.subspan(first, count), unused_bounds, 1);
      sweeper(slice(Indices(ids), 0, count), [&](Index top, Matrix<const float> strip) {
        for (Index r = 0; r < strip.rows; ++r)
          std::copy_n(strip[r], axes.rows, out[first + top + r]);
      });
    }
  });
}

}  // namespace kinlearn

#include "rows/source.hpp"

#include <vector>

#include "simd/simd.hpp"
#include "threads.hpp"

namespace kinlearn {
namespace {

template <class T>
void read_scaled(const T* from, const T* coming, Index count, double scale, double* out) {
  Index k = 0;
  for (; k + kLanes<double> <= count; k += kLanes<double>) {
    __builtin_prefetch(coming + k, 0, 2);
    store(out + k, load_widened(from + k) * scale);
  }
  for (; k < count; ++k) out[k] = from[k] * scale;
}

}  // namespace

void Source::read(Index row, double* out, Index coming) const {
  const Index count = stored_columns;
  const double scale = scales ? scales[row] : 1;
  if (wide) read_scaled(wide + row * count, wide + coming * count, count, scale, out);
  if (narrow) read_scaled(narrow + row * count, narrow + coming * count, count, scale, out);
  if (scales) out[count] = scale == 0;
}

void for_each_shifted_row(const Source& source, std::span<const double> centre, double scale,
                          int threads, const std::function<void(Index, std::span<double>)>& use) {
  const Index columns = source.columns(), chunk = 1 + (1 << 16) / (columns + 1);
  threads = threads_for(8.0 * source.rows * columns, threads);
  parallel_for(divide_up(source.rows, chunk), threads, [&](Index task) {
    std::vector<double> row(round_up(columns, kLanes<double>));
    for (Index r = task * chunk; r < std::min(source.rows, (task + 1) * chunk); ++r) {
      source.read(r, row.data(), std::min(r + 2, source.rows - 1));
      for (Index k = 0; k < columns; ++k) row[k] = (row[k] - centre[k]) * scale;
      use(r, row);
    }
  });
}

}  // namespace kinlearn

// The reducer that stores.
#include "reduce/reducers.hpp"
#include "reduce/sweep.hpp"

namespace kinlearn {

template <class T>
void store_block(const Rows<T>& reference, Indices ids, const Rows<T>& queries, Indices columns,
                 Matrix<T> out, int threads) {
  for_each_panel(queries, columns, ids.size(), threads, [&](Index left, Indices some) {
    sweep(reference, ids, queries, some, [&](Index top, Matrix<const T> strip) {
      for (Index r = 0; r < strip.rows; ++r)
        std::copy_n(strip[r], some.size(), out[top + r] + left);
    });
  });
}

template <class T>
void store_square(const Rows<T>& rows, Indices ids, Matrix<T> out, int threads) {
  threads = threads_for(rows, 0.5 * out.rows * out.rows, threads);
  // Tasks differ in length, so there are many. The longest come first.
  const Index width = panel_width(rows, out.rows, 8 * threads);
  parallel_for(divide_up(out.rows, width), threads, [&](Index panel) {
    const Index left = panel * width;
    const Indices below = ids.subspan(left), some = slice(below, 0, width);
    sweep(rows, below, rows, some, [&](Index first, Matrix<const T> strip) {
      const Index top = left + first;
      for (Index r = 0; r < strip.rows; ++r)
        std::copy_n(strip[r], some.size(), out[top + r] + left);
      for (Index c = 0; c < std::ssize(some); ++c) {
        for (Index r = std::max<Index>(c - first + 1, 0); r < strip.rows; ++r) {
          out[left + c][top + r] = strip[r][c];
        }
      }
    });
  });
}

template <class T>
void store_diagonal(const Rows<T>& rows, std::span<T> out, int threads) {
  const std::vector<Index> all = count_to(rows.size());
  const Workload workload = rows.workload();
  const Index side = workload.threaded ? 12 : 64;
  threads = threads_for(rows, double(all.size()) * side, threads);
  parallel_for(divide_up(all.size(), side), threads, [&](Index block) {
    const Indices some = slice(Indices(all), block * side, side);
    sweep(rows, some, rows, some, [&](Index first, Matrix<const T> strip) {
      for (Index r = 0; r < strip.rows; ++r) out[some[first + r]] = strip[r][first + r];
    });
  });
}

template void store_block(const Rows<float>&, Indices, const Rows<float>&, Indices, Matrix<float>,
                          int);
template void store_block(const Rows<double>&, Indices, const Rows<double>&, Indices,
                          Matrix<double>, int);
template void store_square(const Rows<float>&, Indices, Matrix<float>, int);
template void store_square(const Rows<double>&, Indices, Matrix<double>, int);
template void store_diagonal(const Rows<float>&, std::span<float>, int);
template void store_diagonal(const Rows<double>&, std::span<double>, int);

}  // namespace kinlearn

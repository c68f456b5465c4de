// The reducer that stores.
#include "reduce/reducers.hpp"
#include "reduce/sweep.hpp"
#include "rows/squares.hpp"
#include "simd/transpose.hpp"

namespace kinlearn {
namespace {

// So many rows of a panel are still in the second-level cache when they are mirrored.
constexpr Index kMirroredRows = 192;

template <class T>
struct Square {
  Indices ids;
  Matrix<T> out;
};

// Copies `height` rows from `top` and `width` columns from `left` across the diagonal.
template <class T>
void mirror(Matrix<T> out, Index top, Index height, Index left, Index width) {
  constexpr Index lanes = kLanes<T>;
  for (Index c = left; c < left + width; c += lanes) {
    for (Index r = std::max(top, c); r < top + height; r += lanes) {
      if (r == c || r + lanes > top + height || c + lanes > left + width) {
        for (Index i = r; i < std::min(r + lanes, top + height); ++i) {
          for (Index j = c; j < std::min({c + lanes, left + width, i}); ++j) out[j][i] = out[i][j];
        }
        continue;
      }
      Vec<T> square[lanes];
#pragma GCC unroll 16
      for (int i = 0; i < lanes; ++i) square[i] = load(out[r + i] + c);
      transpose<T>(square);
#pragma GCC unroll 16
      for (int i = 0; i < lanes; ++i) store(out[c + i] + r, square[i]);
    }
  }
}

// Fills `width` columns from `left`, from the diagonal down, and their mirror image.
template <class T>
void fill_panel(const Rows<T>& rows, const Square<T>& square, Index left, Index width) {
  const auto [ids, out] = square;
  const Indices some = slice(ids, left, width);
  Sweeper sweeper(rows, rows, some, out.rows - left);
  const Index step = round_up(kMirroredRows, std::lcm(rows.workload().strip_rows, kLanes<T>));
  for (Index top = left; top < out.rows; top += step) {
    const Indices streamed = slice(ids, top, step);
    sweeper(streamed, [&](Index first, Matrix<const T> strip) {
      for (Index r = 0; r < strip.rows; ++r) {
        std::copy_n(strip[r], some.size(), square.out[top + first + r] + left);
      }
    });
    mirror(out, top, std::ssize(streamed), left, std::ssize(some));
  }
  for (Index r = left; r < left + std::ssize(some); ++r) {
    std::fill(out[r] + out.rows, out[r] + out.columns, T{});
  }
}

template <class T>
void fill_squares(const Rows<T>& rows, const std::vector<Square<T>>& squares, int threads) {
  double values = 0;
  for (const Square<T>& square : squares) values += 0.5 * square.out.rows * square.out.rows;
  threads = threads_for(rows, values, threads);

  struct Task {
    const Square<T>* square;
    Index left, width;
  };
  std::vector<Task> tasks;
  for (const Square<T>& square : squares) {
    // Tasks differ in length, so there are many. The longest come first.
    const Index width = panel_width(rows, square.out.rows, squares.size() > 1 ? 8 : 8 * threads);
    for (Index left = 0; left < square.out.rows; left += width) {
      tasks.push_back({&square, left, width});
    }
  }
  parallel_for(tasks.size(), threads,
               [&](Index t) { fill_panel(rows, *tasks[t].square, tasks[t].left, tasks[t].width); });
}

}  // namespace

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
  fill_squares<T>(rows, {{ids, out}}, threads);
}

template <class T>
RowsPointer<T> stored_squares(const Rows<T>& rows, Ragged<const Index> lists, std::span<T> memory,
                              int threads) {
  auto stored = std::make_unique<SquareRows<T>>(lists.offsets, memory);
  std::vector<Square<T>> squares;
  for (Index b = 0; b < lists.size(); ++b) squares.push_back({lists[b], stored->matrix(b)});
  fill_squares(rows, squares, threads);
  return stored;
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
template RowsPointer<float> stored_squares(const Rows<float>&, Ragged<const Index>,
                                           std::span<float>, int);
template RowsPointer<double> stored_squares(const Rows<double>&, Ragged<const Index>,
                                            std::span<double>, int);
template void store_diagonal(const Rows<float>&, std::span<float>, int);
template void store_diagonal(const Rows<double>&, std::span<double>, int);

}  // namespace kinlearn

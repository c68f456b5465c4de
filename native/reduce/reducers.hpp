// The reducers that store values and that sum them. K(r, c) is reference row r against query c.
#pragma once

#include "rows/rows.hpp"

namespace kinlearn {

// out[i][j] = K(ids[i], columns[j]). Rows of `out` may be longer than `columns`.
template <class T>
void store_block(const Rows<T>& reference, Indices ids, const Rows<T>& queries, Indices columns,
                 Matrix<T> out, int threads);

// out[i][j] = K(ids[i], ids[j]), computing only one triangle.
template <class T>
void store_square(const Rows<T>& rows, Indices ids, Matrix<T> out, int threads);

// The matrix of each list against itself, computed once. Row `i` of the result stands for entry `i`
// of the lists, and can be compared with the entries of its own list. A list of n entries takes up
// to n (n + kSquarePadding) values of `memory`, and alignment another kSquarePadding in all.
constexpr Index kSquarePadding = 32;

template <class T>
RowsPointer<T> stored_squares(const Rows<T>& rows, Ragged<const Index> lists, std::span<T> memory,
                              int threads);

// out[i] = K(i, i), rounded exactly as in any block.
template <class T>
void store_diagonal(const Rows<T>& rows, std::span<T> out, int threads);

// The weights of rows in several sums. The rows are cut into runs at `offsets`, and a row `r` of
// run `i` has the weight `values[r][j]` in sum `sums[i][j]`. `values` may have further columns.
template <class T>
struct Weights {
  Indices offsets;
  Matrix<const T> values;
  Matrix<const Index> sums;
};

// out[m][c] = starts[m] + Σ weight K(r, c). A kernel value is computed once, for all its sums.
template <class T>
void shared_sums(const Rows<T>& reference, const Weights<T>& weights,
                 std::span<const double> starts, const Rows<T>& queries, Matrix<double> out,
                 int threads);

// As `separate_sums` with the sources as targets, computing only one triangle.
template <class T>
void symmetric_sums(const Rows<T>& rows, Ragged<const Index> lists, std::span<const double> weights,
                    std::span<double> out, int threads);

// Independent sums: out[b][j] = Σ_k weights[b][k] K(sources[b][k], targets[b][j]).
template <class T>
void separate_sums(const Rows<T>& rows, Ragged<const Index> sources,
                   std::span<const double> weights, Ragged<const Index> targets,
                   std::span<double> out, int threads);

}  // namespace kinlearn

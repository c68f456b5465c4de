// The reducers that store values and that sum them. K(r, c) is reference row r against query c.
#pragma once

#include "rows/rows.hpp"

namespace kinlearn {

// out[i][j] = K(ids[i], columns[j]). Rows of `out` may be longer than `columns`.
template <class T>
void store_block(const Rows<T>& reference, Indices ids, const Rows<T>& queries, Indices columns,
                 Matrix<T> out, int threads);

// out[i][j] = K(i, j), computing only one triangle.
template <class T>
void store_square(const Rows<T>& rows, Matrix<T> out, int threads);

// out[i] = K(i, i), rounded exactly as in any block.
template <class T>
void store_diagonal(const Rows<T>& rows, std::span<T> out, int threads);

// Several sums over the same rows: out[m][c] = Σ_k weights[m][k] K(rows[m][k], c), for every query.
// Each list of rows is sorted. A kernel value is computed once, however many sums use it.
template <class T>
void shared_sums(const Rows<T>& reference, Ragged<const Index> rows,
                 std::span<const double> weights, const Rows<T>& queries, Matrix<double> out,
                 int threads);

// Independent sums: out[b][j] = Σ_k weights[b][k] K(sources[b][k], targets[b][j]).
template <class T>
void separate_sums(const Rows<T>& rows, Ragged<const Index> sources,
                   std::span<const double> weights, Ragged<const Index> targets,
                   std::span<double> out, int threads);

}  // namespace kinlearn

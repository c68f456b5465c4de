// NumPy arrays as the loops see them, and the checks that stand between the two.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <algorithm>
#include <stdexcept>

#include "rows/rows.hpp"

namespace kinlearn {

namespace nb = nanobind;
using namespace nb::literals;

// `T` is const for an input. Mark with `noconvert()` any argument that is written to or kept, or
// nanobind may pass a temporary copy.
template <class T>
using Array1 = nb::ndarray<T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
template <class T>
using Array2 = nb::ndarray<T, nb::ndim<2>, nb::c_contig, nb::device::cpu>;
using IndexArray = Array1<const Index>;

using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

// Raises ValueError in Python.
inline void require(bool holds, const char* message) {
  if (!holds) throw std::invalid_argument(message);
}

template <class T>
void require_comparable(const Rows<T>& reference, const Rows<T>& queries) {
  require(queries.comparable(reference), "these two sets of rows cannot be compared");
}

template <class T>
std::span<T> view(const Array1<T>& array) {
  return {array.data(), array.shape(0)};
}

template <class T>
std::span<T> view(const Array1<T>& array, Index size) {
  require(Index(array.shape(0)) == size, "an array has the wrong length");
  return view(array);
}

template <class T>
Matrix<T> view(const Array2<T>& array) {
  return {array.data(), Index(array.shape(0)), Index(array.shape(1))};
}

template <class T>
Matrix<T> view(const Array2<T>& array, Index rows, Index columns) {
  const Matrix<T> matrix = view(array);
  require(matrix.rows == rows && matrix.columns == columns, "a matrix has the wrong shape");
  return matrix;
}

// An index out of range makes one of the two terms negative.
inline void require_below(Indices ids, Index limit) {
  Index signs = 0;
  for (const Index id : ids) signs |= id | Index(std::uint64_t(limit - 1) - id);
  require(signs >= 0, "an index is out of range");
}

inline Indices indices_below(const IndexArray& array, Index limit) {
  require_below(view(array), limit);
  return view(array);
}

inline Indices offsets_to(const IndexArray& array, Index count) {
  const Indices offsets = view(array);
  require(!offsets.empty() && offsets.front() == 0 && offsets.back() == count &&
              std::ranges::is_sorted(offsets),
          "offsets must rise from 0 to the number of items");
  return offsets;
}

template <class T>
Ragged<T> ragged(const IndexArray& array, std::span<T> items) {
  return {offsets_to(array, std::ssize(items)), items};
}

}  // namespace kinlearn

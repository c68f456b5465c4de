// Sizes and indices, which are signed and 64-bit everywhere.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

namespace kinlearn {

// This is the type of `std::ssize`. On macOS, `std::int64_t` is another of the same size.
using Index = std::ptrdiff_t;
static_assert(sizeof(Index) == 8, "kinlearn needs a 64-bit system");
using Indices = std::span<const Index>;

constexpr Index divide_up(Index count, Index step) { return (count + step - 1) / step; }
constexpr Index round_up(Index count, Index step) { return divide_up(count, step) * step; }

// At most `count` items, starting at `first`.
template <class T>
std::span<T> slice(std::span<T> items, Index first, Index count) {
  return items.subspan(first, std::min<Index>(count, std::ssize(items) - first));
}

// A row-major matrix that somebody else owns.
template <class T>
struct Matrix {
  T* data;
  Index rows;
  Index columns;

  T* operator[](Index row) const { return data + row * columns; }
};

// Lists stored end to end: list `i` is `items[offsets[i]]` up to `items[offsets[i + 1]]`.
template <class T>
struct Ragged {
  Indices offsets;
  std::span<T> items;

  Index size() const { return std::ssize(offsets) - 1; }
  std::span<T> operator[](Index i) const {
    return items.subspan(offsets[i], offsets[i + 1] - offsets[i]);
  }
};

}  // namespace kinlearn

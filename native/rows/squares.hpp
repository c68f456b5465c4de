// The kernel matrices of several lists of rows, each against itself, held in memory.
#pragma once

#include <memory>
#include <stdexcept>
#include <vector>

#include "rows/engine.hpp"
#include "rows/picker.hpp"

namespace kinlearn {

template <class T>
class SquareRows final : public Rows<T> {
 public:
  // List `b` has the rows from `offsets[b]` up to `offsets[b + 1]`. Their maker fills them in.
  SquareRows(Indices offsets, std::span<T> memory) {
    Index total = 0;
    for (Index b = 0; b + 1 < std::ssize(offsets); ++b) {
      const Index count = offsets[b + 1] - offsets[b];
      squares_.push_back({total, offsets[b], count});
      square_of_.insert(square_of_.end(), count, b);
      total += count * stride(count);
    }
    void* start = memory.data();
    std::size_t room = memory.size_bytes();
    values_ =
        static_cast<T*>(std::align(kStripPadding<T> * sizeof(T), total * sizeof(T), start, room));
    if (!values_) throw std::invalid_argument("the memory is too small for these matrices");
  }

  Matrix<T> matrix(Index b) const {
    const Square& square = squares_[b];
    return {values_ + square.start, square.count, stride(square.count)};
  }

  Index size() const override { return square_of_.size(); }
  Workload workload() const override { return kStoredWorkload; }
  bool comparable(const Rows<T>& other) const override { return &other == this; }

  std::unique_ptr<Panel<T>> pack(Indices ids) const override {
    return std::make_unique<Packed>(*this, ids);
  }

  StoredRow<T> stored(Index id) const override {
    const Square& square = squares_[square_of_[id]];
    return {matrix(square_of_[id])[id - square.first], square.first, square.count};
  }

 private:
  struct Square {
    Index start, first, count;
  };

  // An odd number of cache lines keeps the rows from crowding into a few sets of the cache.
  static Index stride(Index count) { return strip_stride<T>(count) | kStripPadding<T>; }

  struct Packed final : Panel<T> {
    Packed(const SquareRows& rows, Indices columns)
        : range(std::ranges::minmax(columns)),
          picker(columns, rows.stored(columns[0]).first),
          stride(strip_stride<T>(columns.size())) {}

    void compare(const Rows<T>& rows, Indices ids, T* strip) override {
      for (Index id : ids) {
        picker(stored_between(rows, id, range.min, range.max).values, strip);
        strip += stride;
      }
    }

    const std::ranges::minmax_result<Index> range;
    const Picker<T> picker;
    const Index stride;
  };

  std::vector<Square> squares_;
  std::vector<Index> square_of_;
  T* values_;
};

}  // namespace kinlearn

// What every kind of row offers to the reducers and to the pair loop.
//
// A `Rows` is a set of rows together with a way to compare them. A few of them are packed into a
// `Panel`, and other rows stream past it. That yields a strip of values at a time, small enough to
// stay in the first-level cache while a reducer takes what it needs from it.
//
// A value depends on its two rows alone: never on their place in a strip, or on their company.
#pragma once

#include <memory>

#include "index.hpp"

namespace kinlearn {

// Every row of a strip is padded to a multiple of this, which any vector width divides.
template <class T>
constexpr Index kStripPadding = 64 / sizeof(T);

template <class T>
constexpr Index strip_stride(Index columns) {
  return round_up(columns, kStripPadding<T>);
}

// How a kind of row likes its work cut up.
struct Workload {
  Index strip_rows;
  Index panel_columns;
  double cost;           // of one value, in the time of one lane's multiply-add
  bool threaded = true;  // false if only the calling thread may compare
};

// One row's values against rows `first` to `first + count - 1`, padded with zeros to a whole strip.
template <class T>
struct StoredRow {
  const T* values = nullptr;
  Index first = 0, count = 0;
};

template <class T>
class Rows;

// Packed rows, which become the columns of a strip. A panel belongs to one thread.
template <class T>
class Panel {
 public:
  virtual ~Panel() = default;

  // Writes the value of `rows[ids[r]]` and column `c` to `strip[r * strip_stride(columns) + c]`,
  // for any number of ids. The padding of each row is written too, with values of no meaning.
  virtual void compare(const Rows<T>& rows, Indices ids, T* strip) = 0;
};

template <class T>
class Rows {
 public:
  virtual ~Rows() = default;

  virtual Index size() const = 0;
  virtual Workload workload() const = 0;

  // Whether panels packed from these rows can be compared with `other`.
  virtual bool comparable(const Rows& other) const = 0;

  // Packs one or more rows. `ids` must outlive the panel.
  virtual std::unique_ptr<Panel<T>> pack(Indices ids) const = 0;

  // Rows whose values against each other lie in memory let them be read in place.
  virtual StoredRow<T> stored(Index) const { return {}; }
};

template <class T>
using RowsPointer = std::unique_ptr<Rows<T>>;

}  // namespace kinlearn

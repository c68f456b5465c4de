// Dense rows as their owner holds them, read as float64 one at a time, so that no whole copy is
// made.
#pragma once

#include <functional>

#include "index.hpp"

namespace kinlearn {

// Exactly one of `wide` and `narrow` is set. With `scales`, the rows are directions: each is
// multiplied by its scale, and gains a last column that is 1 only where that scale is 0.
struct Source {
  const double* wide = nullptr;
  const float* narrow = nullptr;
  const double* scales = nullptr;
  Index rows = 0, stored_columns = 0;

  Index columns() const { return stored_columns + (scales != nullptr); }
  bool is_plain() const { return wide && !scales; }

  // Writes one row, and starts to fetch the one that is `coming`.
  void read(Index row, double* out, Index coming) const;
};

// Calls `use(r, row)` with (row r - centre) * scale, padded with zeros to whole vectors. It may
// change the row, but must leave those zeros.
void for_each_shifted_row(const Source& source, std::span<const double> centre, double scale,
                          int threads, const std::function<void(Index, std::span<double>)>& use);

}  // namespace kinlearn

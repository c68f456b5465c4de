// Cheap stand-ins for rows, which bound their keys from both sides.
#pragma once

#include "rows/rows.hpp"
#include "simd/simd.hpp"

namespace kinlearn {

// With v the value that the sketches of rows a and b give, and L = offsets[a] + offsets[b] - gain
// v,
//   L <= scale key(a, b) <= stretch (L + spans[a] + spans[b]),
// rounding errors included.
template <class T>
struct Sketch {
  const Rows<T>& rows;
  std::span<const T> offsets, spans;
};

template <class T>
struct Screen {
  Sketch<T> reference, queries;
  double gain, stretch, scale;
};

// What a screen says of one query's keys. Row b's promise is gain v - offsets[b], and its assurance
// is its promise less spans[b].
template <class T>
class Promises {
 public:
  Promises(const Screen<T>& screen, Index query)
      : offset_(screen.queries.offsets[query]),
        span_(screen.queries.spans[query]),
        scale_(screen.scale),
        per_scaled_(screen.stretch / screen.scale) {}

  // A row with less promise has a larger key.
  T floor_for(double key) const {
    const double floor = offset_ - scale_ * key;
    // Rounding keeps order, so a promise at or above the exact floor is at or above this one.
    return floor >= std::numeric_limits<T>::lowest() ? T(floor) : -kInfinity<T>;
  }

  // A row with this assurance has no larger key. It is infinite where the screen knows nothing.
  double largest_key(T assurance) const {
    return min(per_scaled_ * (offset_ - assurance + span_), kInfinity<double>);
  }

 private:
  double offset_, span_, scale_, per_scaled_;
};

}  // namespace kinlearn

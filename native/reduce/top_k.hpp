// The reducers that keep each query's nearest rows.
#pragma once

#include "neighbors/neighborhoods.hpp"
#include "rows/rows.hpp"

namespace kinlearn {

// Rows on one side of a search, and those of them that take part, in the order to take them.
struct Side {
  const Rows<double>& rows;
  Indices ids;
};

// The parts follow the order of the queries' ids.
std::vector<Neighborhoods> scan(Side reference, Side queries, const Request& request, int threads);

// The same, but each query meets only its own row of `candidates`.
std::vector<Neighborhoods> scan_candidates(const Rows<double>& reference,
                                           Matrix<const Index> candidates, Side queries,
                                           const Request& request, int threads);

// Cheap stand-ins for rows. With v the value that the sketches of rows a and b give,
//   offsets[a] + offsets[b] - v <= scale * key(a, b),
// rounding errors included.
template <class T>
struct Sketch {
  const Rows<T>& rows;
  std::span<const T> offsets;
};

template <class T>
struct Screen {
  Sketch<T> reference, queries;
  double scale;
};

// The same answer as `scan`, with keys computed only for the pairs that the screen lets through.
template <class T>
std::vector<Neighborhoods> screened_scan(Side reference, Side queries, const Screen<T>& screen,
                                         const Request& request, int threads);

}  // namespace kinlearn

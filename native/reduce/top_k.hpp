// The reducers that keep each query's nearest rows.
#pragma once

#include "neighbors/neighborhoods.hpp"
#include "neighbors/screen.hpp"
#include "rows/engine.hpp"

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

// A screened scan puts rows in order, and hands them from screen to screen, this many at a time.
constexpr Index kRun = 8 * kDenseStripRows;

// The same answer as `scan`, with keys computed only for the pairs that `fine` lets through. If
// there is a `coarse` screen, a few queries at a time meet only the rows that it lets through for
// one of them. That saves most where the ids of both sides keep near rows together. Only its lower
// bound need hold.
template <class T>
std::vector<Neighborhoods> screened_scan(Side reference, Side queries, const Screen<T>& fine,
                                         const Screen<float>* coarse, const Request& request,
                                         int threads);

}  // namespace kinlearn

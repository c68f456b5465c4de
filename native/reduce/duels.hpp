// Counting the votes of one-vs-one machines.
#pragma once

#include "index.hpp"

namespace kinlearn {

// `values` has a row for each pair of classes, in the order (0, 1), (0, 2), ..., (1, 2), ..., which
// is positive or 0 where the first wins. For each class and query, writes the number of its wins,
// the sum of its values and the least of them.
void tally_duels(Matrix<const double> values, Matrix<double> wins, Matrix<double> sums,
                 Matrix<double> least, int threads);

}  // namespace kinlearn

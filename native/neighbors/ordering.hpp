// An order of rows in which near ones come together.
#pragma once

#include "index.hpp"

namespace kinlearn {

// Cuts the points in two along the direction in which they vary most, and each part likewise. Every
// run of `leaf` times a power of two points that starts at a multiple of its size is such a part.
// It reads only a few leading columns, in eights.
void order_by_halves(Matrix<const float> points, Index leaf, std::span<Index> order, int threads);

}  // namespace kinlearn

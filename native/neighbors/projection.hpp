// Rows along a few axes, with no whole copy of them in between.
#pragma once

#include "rows/source.hpp"

namespace kinlearn {

// `out` gets the dot products of each axis with (row - centre) * scale, which is rounded as by
// `to_float32`. `norms` gets the sum of each rounded row's squares.
void project(const Source& rows, std::span<const double> centre, double scale,
             Matrix<const float> axes, Matrix<float> out, std::span<double> norms, int threads);

}  // namespace kinlearn

// Making float32 rows from float64 ones, in one pass.
#include <functional>
#include <vector>

#include "rows/engine.hpp"
#include "simd/simd.hpp"

namespace kinlearn {
namespace {

// The roundings that each feature's product meets in a dense sum: its own, those of the rest of its
// run, and those that join the later runs.
std::vector<double> roundings_by_feature(Index features) {
  std::vector<double> roundings(features);
  for (Index k = 0; k < features; ++k) {
    const Index run_end = std::min(round_up(k + 1, kFeatureRun), features);
    roundings[k] = 1 + (run_end - k) + (divide_up(features, kFeatureRun) - k / kFeatureRun);
  }
  return roundings;
}

}  // namespace

void to_float32(Matrix<const double> rows, std::span<const double> centre, double scale,
                Matrix<float> out, std::span<double> norms, std::span<double> rounding_bound) {
  constexpr Index lanes = kLanes<double>;
  typedef float Floats __attribute__((vector_size(kVectorBytes / 2)));
  const std::vector<double> roundings = roundings_by_feature(rows.columns);
  for (Index r = 0; r < rows.rows; ++r) {
    Vec<double> squares{}, weighted{};
    Index k = 0;
    for (; k + lanes <= rows.columns; k += lanes) {
      const Vec<double> exact = (load(rows[r] + k) - load(&centre[k])) * scale;
      const auto value = __builtin_convertvector(exact, Floats);
      std::memcpy(out[r] + k, &value, sizeof value);
      const auto rounded = __builtin_convertvector(value, Vec<double>);
      squares += rounded * rounded;
      weighted += rounded * rounded * load(&roundings[k]);
    }
    norms[r] = fold(squares, std::plus{});
    rounding_bound[r] = fold(weighted, std::plus{});
    for (; k < rows.columns; ++k) {
      const double rounded = out[r][k] = static_cast<float>((rows[r][k] - centre[k]) * scale);
      norms[r] += rounded * rounded;
      rounding_bound[r] += rounded * rounded * roundings[k];
    }
  }
}

}  // namespace kinlearn

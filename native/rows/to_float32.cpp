// Making float32 rows in one pass.
#include <functional>
#include <vector>

#include "rows/engine.hpp"
#include "simd/simd.hpp"

namespace kinlearn {
namespace {

// The roundings that each feature's product meets in a dense sum: its own, those of the rest of its
// run, and those that join the later runs.
std::vector<double> roundings_by_feature(Index features) {
  std::vector<double> roundings(round_up(features, kLanes<double>));
  for (Index k = 0; k < features; ++k) {
    const Index run_end = std::min(round_up(k + 1, kFeatureRun), features);
    roundings[k] = 1 + (run_end - k) + (divide_up(features, kFeatureRun) - k / kFeatureRun);
  }
  return roundings;
}

}  // namespace

void to_float32(const Source& rows, std::span<const double> centre, double scale, Matrix<float> out,
                std::span<double> norms, std::span<double> rounding_bound, int threads) {
  const std::vector<double> roundings = roundings_by_feature(out.columns);
  for_each_shifted_row(rows, centre, scale, threads, [&](Index r, std::span<double> row) {
    typedef float Floats __attribute__((vector_size(kVectorBytes / 2)));
    std::copy_n(row.begin(), out.columns, out[r]);
    Vec<double> squares{}, weighted{};
    for (Index k = 0; k < std::ssize(row); k += kLanes<double>) {
      const auto value = __builtin_convertvector(load(&row[k]), Floats);
      const auto rounded = __builtin_convertvector(value, Vec<double>);
      squares += rounded * rounded;
      weighted += rounded * rounded * load(&roundings[k]);
    }
    norms[r] = fold(squares, std::plus{});
    rounding_bound[r] = fold(weighted, std::plus{});
  });
}

}  // namespace kinlearn

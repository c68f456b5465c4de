// Making float32 rows in one pass.
#include <functional>
#include <numeric>
#include <vector>

#include "rows/measures.hpp"

namespace kinlearn {
namespace {

// The first feature of each pair that the measure multiplies at once.
std::vector<Index> pairs_among(Index features, Measure measure) {
  std::vector<Index> pairs;
  for (Index k = 0; measure == Measure::paired_dot && k < features; ++k) {
    const Index run = std::min(kFeatureRun, features - k / kFeatureRun * kFeatureRun);
    if (measures::PairedDot::pairs_in(run) >> k % kFeatureRun & 1) pairs.push_back(k);
  }
  return pairs;
}

// The roundings that each feature's product meets in a dense sum: its own, those of the rest of its
// run, and those that join the later runs. A pair has two more, and its product may be twice as
// large as those that it replaces.
std::vector<double> roundings_by_feature(Index features, Indices pairs) {
  std::vector<double> roundings(round_up(features, kLanes<double>));
  Index rest_of_run = 0;
  for (Index k = features - 1; k >= 0; --k) {
    rest_of_run = (k + 1) % kFeatureRun == 0 ? 1 : rest_of_run + 1;
    roundings[k] = 1 + rest_of_run + (divide_up(features, kFeatureRun) - k / kFeatureRun);
    if (!std::ranges::binary_search(pairs, k - 1)) continue;
    roundings[k - 1] = roundings[k] = 2 * (roundings[k] + 2);
    --k;
  }
  return roundings;
}

}  // namespace

void to_float32(const Source& rows, std::span<const double> centre, double scale, Measure measure,
                Matrix<float> out, std::span<double> norms, std::span<double> rounding_bound,
                int threads) {
  const std::vector<Index> pairs = pairs_among(out.columns, measure);
  std::vector<double> roundings = roundings_by_feature(out.columns, pairs);
  // Rounding the rows moves a squared distance by at most 4 roundings of their squared norms.
  for (double& count : roundings) count += measure == Measure::paired_dot ? 4.5 : 0;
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
    const auto product = [own = out[r]](Index k) { return 2.0 * own[k] * own[k + 1]; };
    norms[r] = std::transform_reduce(pairs.begin(), pairs.end(), fold(squares, std::plus{}),
                                     std::plus{}, product);
    rounding_bound[r] = fold(weighted, std::plus{});
  });
}

}  // namespace kinlearn

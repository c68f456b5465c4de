#include "neighbors/ordering.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <vector>

#include "threads.hpp"

namespace kinlearn {
namespace {

constexpr Index kStep = 8, kMostColumns = 64, kSampleSize = 32, kPowerSteps = 3;
using Direction = std::array<float, kMostColumns>;

// Eight sums run side by side, so that a compiler may use vectors.
float dot(const float* a, const float* b, Index width) {
  float sums[kStep] = {};
  for (Index k = 0; k < width; k += kStep) {
#pragma GCC unroll 1
    for (Index i = 0; i < kStep; ++i) sums[i] += a[k + i] * b[k + i];
  }
  return std::reduce(sums, sums + kStep);
}

// Roughly the first principal axis of a sample, by the power method.
Direction widest_direction(Matrix<const float> points, Index width, Indices rows) {
  const Index count = std::min(kSampleSize, std::ssize(rows));
  std::array<Direction, kSampleSize> sample{};
  Direction mean{};
  for (Index i = 0; i < count; ++i) {
    std::copy_n(points[rows[i * std::ssize(rows) / count]], width, sample[i].begin());
    for (Index k = 0; k < width; ++k) mean[k] += sample[i][k] / count;
  }
  for (Index i = 0; i < count; ++i) {
    for (Index k = 0; k < width; ++k) sample[i][k] -= mean[k];
  }
  Direction direction = sample[0];
  for (Index step = 0; step < kPowerSteps; ++step) {
    const float length = std::sqrt(dot(direction.data(), direction.data(), width));
    Direction next{};
    for (const Direction& row : std::span(sample).first(count)) {
      const float along = dot(row.data(), direction.data(), width) / length;
      for (Index k = 0; k < width; ++k) next[k] += along * row[k];
    }
    direction = next;
  }
  return direction;
}

// Moves the `count` rows that lie lowest along that direction to the front.
void split(Matrix<const float> points, std::span<Index> rows, Index count) {
  const Index width = std::min(points.columns, kMostColumns) / kStep * kStep;
  const Direction direction = widest_direction(points, width, rows);
  using Placed = std::pair<float, Index>;
  std::vector<Placed> placed(rows.size());
  std::ranges::transform(rows, placed.begin(), [&](Index row) {
    const float along = dot(points[row], direction.data(), width);
    return Placed(std::isnan(along) ? 0 : along, row);
  });
  std::ranges::nth_element(placed, placed.begin() + count, {}, &Placed::first);
  std::ranges::transform(placed, rows.begin(), &Placed::second);
}

}  // namespace

void order_by_halves(Matrix<const float> points, Index leaf, std::span<Index> order, int threads) {
  std::iota(order.begin(), order.end(), 0);
  threads = threads_for(500.0 * points.rows, threads);
  const Index leaves = std::bit_ceil<std::size_t>(divide_up(points.rows, leaf));
  for (Index size = leaf * leaves; size > leaf; size /= 2) {
    parallel_for(divide_up(points.rows, size), threads, [&](Index part) {
      const std::span<Index> rows = slice(order, part * size, size);
      if (std::ssize(rows) > size / 2) split(points, rows, size / 2);
    });
  }
}

}  // namespace kinlearn

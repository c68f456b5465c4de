#include "reduce/duels.hpp"

#include <array>
#include <vector>

#include "simd/simd.hpp"
#include "threads.hpp"

namespace kinlearn {
namespace {

// For one query, or for a vector of them.
template <class V>
struct Record {
  V wins{}, sum{}, least = V{} + kInfinity<double>;

  void add(V value, auto won) {
    wins += won ? V{} + 1 : V{};
    sum += value;
    least = min(value, least);
  }
};

template <class V, int Count>
void tally(Matrix<const double> values, Index left, Matrix<double> wins, Matrix<double> sums,
           Matrix<double> least) {
  std::vector<std::array<Record<V>, Count>> records(wins.rows);
  for (Index first = 0, machine = 0; first < wins.rows; ++first) {
    auto own = records[first];
    for (Index second = first + 1; second < wins.rows; ++second, ++machine) {
      V duels[Count];
      std::memcpy(duels, values[machine] + left, sizeof duels);
      for (int v = 0; v < Count; ++v) {
        own[v].add(duels[v], duels[v] >= 0);
        records[second][v].add(-duels[v], duels[v] < 0);
      }
    }
    for (int v = 0; v < Count; ++v) {
      const Index c = left + v * sizeof(V) / sizeof(double);
      std::memcpy(wins[first] + c, &own[v].wins, sizeof(V));
      std::memcpy(sums[first] + c, &own[v].sum, sizeof(V));
      std::memcpy(least[first] + c, &own[v].least, sizeof(V));
    }
  }
}

}  // namespace

void tally_duels(Matrix<const double> values, Matrix<double> wins, Matrix<double> sums,
                 Matrix<double> least, int threads) {
  constexpr Index width = 2 * kLanes<double>;
  const Index whole = values.columns / width, rest = values.columns % width;
  threads = threads_for(8.0 * values.rows * values.columns, threads);
  parallel_for(whole + rest, threads, [&](Index task) {
    if (task < whole) return tally<Vec<double>, 2>(values, task * width, wins, sums, least);
    tally<double, 1>(values, whole * width + task - whole, wins, sums, least);
  });
}

}  // namespace kinlearn

#include "loops/ranks.hpp"

#include <vector>

#include "loops/neighborhoods.hpp"
#include "threads.hpp"

namespace kinlearn {
namespace {

// Running sums of one query's voters, over the few columns that its targets touch.
class RunningSums {
 public:
  RunningSums(const Voters& voters, const Means& means, const HeldOut& held_out)
      : voters_(voters), means_(means), held_out_(held_out), slots_(means.width, -1) {}

  void score(Index list, std::span<double> errors) {
    if (voters_.ends[list] <= 1) return;
    const Index levels = std::min(std::ssize(errors), voters_.ends[list] - 1);
    const Index query = voters_.queries[list];
    gather(list, levels);
    double weight = 0;
    for (Index level = 0; level < levels; ++level) {
      weight += weights_[level];
      if (weight == 0) continue;
      const double share = 1 / weight;
      double squares = 0;
      for (Index slot = 0; slot < std::ssize(columns_); ++slot) {
        Column& column = columns_[slot];
        column.sum += arrivals_[slot * levels + level];
        const double miss = column.sum * share - column.truth;
        squares += miss * miss;
      }
      errors[level] += held_out_.counts[query] * squares;
      // A row's twins vote with their own mean, which lies opposite the row from the group's.
      const double scatter = held_out_.scatters[query];
      if (scatter > 0) errors[level] += scatter * (1 + share) * (1 + share);
    }
    for (const Column& column : columns_) slots_[column.id] = -1;
  }

 private:
  struct Column {
    Index id;
    double truth = 0, sum = 0;
  };

  // Sorts the voters' weights and targets by the level at which they arrive.
  void gather(Index list, Index levels) {
    columns_.clear();
    arrivals_.clear();
    weights_.assign(levels, 0);
    const auto each_column = [&](const Means& means, Index row, auto use) {
      for (Index i = means.columns.offsets[row]; i < means.columns.offsets[row + 1]; ++i) {
        use(slot_of(means.columns.items[i], levels), means.values.items[i]);
      }
    };
    each_column(held_out_.means, voters_.queries[list],
                [&](Index slot, double y) { columns_[slot].truth = y; });
    for (Index v = voters_.rows.offsets[list]; v < voters_.rows.offsets[list + 1]; ++v) {
      if (voters_.ranks[v] < 1 || voters_.ranks[v] > levels) continue;
      const Index level = voters_.ranks[v] - 1;
      weights_[level] += voters_.weights[v];
      each_column(means_, voters_.rows.items[v], [&](Index slot, double y) {
        arrivals_[slot * levels + level] += voters_.weights[v] * y;
      });
    }
  }

  Index slot_of(Index column, Index levels) {
    if (slots_[column] < 0) {
      slots_[column] = std::ssize(columns_);
      columns_.push_back({column});
      arrivals_.resize(columns_.size() * levels);
    }
    return slots_[column];
  }

  const Voters& voters_;
  const Means& means_;
  const HeldOut& held_out_;
  std::vector<Index> slots_;
  std::vector<Column> columns_;
  std::vector<double> weights_, arrivals_;
};

// How many of the sorted `radii` are below `value`. The search has no branch to mispredict.
Index count_below(const double* radii, Index size, double value) {
  const double* base = radii;
  for (; size > 1; size -= size / 2) base += (base[size / 2 - 1] < value) * (size / 2);
  return base - radii + (size == 1 && *base < value);
}

}  // namespace

void rank_in_lists(Ragged<const double> distances, Indices counts, std::span<Index> ranks) {
  for (Index list = 0; list < distances.size(); ++list) {
    Index closer = distances.offsets[list], rank = 1;
    for (Index i = closer; i < distances.offsets[list + 1]; ++i) {
      const double strictly = distances.items[i] * kStrictly;
      while (closer < i && distances.items[closer] < strictly) rank += counts[closer++];
      ranks[i] = rank;
    }
  }
}

void rank_in_table(Indices rows, std::span<const double> distances, Matrix<const double> radii,
                   Index first_row, std::span<Index> ranks, int threads) {
  constexpr Index kChunk = 4096;
  const Index size = std::ssize(rows);
  parallel_for(divide_up(size, kChunk), threads_for(50.0 * size, threads), [&](Index chunk) {
    for (Index i = chunk * kChunk; i < std::min(size, (chunk + 1) * kChunk); ++i) {
      if (rows[i] < first_row || rows[i] - first_row >= radii.rows) continue;
      const double* row = radii[rows[i] - first_row];
      ranks[i] = 1 + count_below(row, radii.columns, distances[i] * kStrictly);
    }
  });
}

void add_errors(const Voters& voters, const Means& means, const HeldOut& held_out,
                std::span<double> errors, int threads) {
  constexpr Index kChunk = 256;
  const Index queries = voters.rows.size(), levels = std::ssize(errors);
  std::vector<std::vector<double>> parts(divide_up(queries, kChunk));
  parallel_for(std::ssize(parts), threads_for(50.0 * queries * levels, threads), [&](Index chunk) {
    RunningSums sums(voters, means, held_out);
    parts[chunk].resize(levels);
    const Index end = std::min(queries, (chunk + 1) * kChunk);
    for (Index list = chunk * kChunk; list < end; ++list) sums.score(list, parts[chunk]);
  });
  for (const std::vector<double>& part : parts) {
    for (Index level = 0; level < levels; ++level) errors[level] += part[level];
  }
}

}  // namespace kinlearn

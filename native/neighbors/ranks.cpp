#include "neighbors/ranks.hpp"

#include <utility>
#include <vector>

#include "neighbors/neighborhoods.hpp"
#include "threads.hpp"

namespace kinlearn {
namespace {

// Running sums of one query's voters. There may be as many columns as rows, so those in which the
// query's own target is 0 are never visited: their squares are kept as one total.
class RunningSums {
 public:
  RunningSums(const Voters& voters, const Means& means, const HeldOut& held_out)
      : voters_(voters), means_(means), held_out_(held_out), columns_(means.width) {}

  void score(Index list, std::span<double> errors) {
    if (voters_.ends[list] <= 1) return;
    const Index levels = std::min(std::ssize(errors), voters_.ends[list] - 1);
    const Index query = voters_.queries[list];
    chain_by_level(list, levels);
    weight_ = stray_squares_ = 0;
    for (Index column : held_out_.means.columns[query]) columns_[column].own = true;
    for (Index level = 0; level < levels; ++level) {
      for (Index link = heads_[level]; link >= 0; link = next_[link]) {
        admit(voters_.rows.offsets[list] + link);
      }
      if (weight_ > 0) errors[level] += error(query);
    }
    for (Index column : held_out_.means.columns[query]) columns_[column] = {};
    for (Index row : voters_.rows[list]) {
      for (Index column : means_.columns[row]) columns_[column] = {};
    }
  }

 private:
  struct Column {
    double sum = 0;
    bool own = false;
  };

  // Links the places in the list of the voters that join at each level.
  void chain_by_level(Index list, Index levels) {
    const Indices ranks = Ragged<const Index>{voters_.rows.offsets, voters_.ranks}[list];
    heads_.assign(levels, -1);
    next_.resize(ranks.size());
    for (Index link = 0; link < std::ssize(ranks); ++link) {
      if (ranks[link] < 1 || ranks[link] > levels) continue;
      next_[link] = std::exchange(heads_[ranks[link] - 1], link);
    }
  }

  void admit(Index voter) {
    const Index row = voters_.rows.items[voter];
    const double* mean = means_.values[row].data();
    weight_ += voters_.weights[voter];
    for (Index id : means_.columns[row]) {
      Column& column = columns_[id];
      const double step = voters_.weights[voter] * *mean++;
      stray_squares_ += !column.own * step * (2 * column.sum + step);
      column.sum += step;
    }
  }

  double error(Index query) const {
    const double share = 1 / weight_;
    const double* truth = held_out_.means.values[query].data();
    double squares = std::max(stray_squares_, 0.0) * share * share;
    for (Index id : held_out_.means.columns[query]) {
      const double miss = columns_[id].sum / weight_ - *truth++;
      squares += miss * miss;
    }
    // A row's twins vote with their own mean, which lies opposite the row from the group's.
    const double twins = held_out_.scatters[query] * (1 + share) * (1 + share);
    return held_out_.counts[query] * squares + twins;
  }

  const Voters& voters_;
  const Means& means_;
  const HeldOut& held_out_;
  std::vector<Column> columns_;
  std::vector<Index> heads_, next_;
  double weight_ = 0, stray_squares_ = 0;
};

constexpr Index kSearchesAtOnce = 256;

// Binary searches taken in step and without branches, so that their cache misses overlap.
void rank_some(Indices rows, const double* distances, Matrix<const double> radii, Index first_row,
               Index* ranks) {
  Index entries[kSearchesAtOnce], count = 0;
  for (Index i = 0; i < std::ssize(rows); ++i) {
    entries[count] = i;
    count += std::size_t(rows[i]) - first_row < std::size_t(radii.rows);
  }
  const Indices in_table(entries, count);
  for (Index i : in_table) ranks[i] = 1;
  for (Index choices = radii.columns + 1; choices > 1; choices -= choices / 2) {
    const Index step = choices / 2;
    for (Index i : in_table) {
      const double radius = radii[rows[i] - first_row][ranks[i] + step - 2];
      ranks[i] += (radius < distances[i] * kStrictly) * step;
    }
  }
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
  constexpr Index kChunk = 16 * kSearchesAtOnce;
  const Index size = std::ssize(rows);
  parallel_for(divide_up(size, kChunk), threads_for(50.0 * size, threads), [&](Index chunk) {
    const Index end = std::min(size, (chunk + 1) * kChunk);
    for (Index i = chunk * kChunk; i < end; i += kSearchesAtOnce) {
      rank_some(slice(rows, i, kSearchesAtOnce), &distances[i], radii, first_row, &ranks[i]);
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

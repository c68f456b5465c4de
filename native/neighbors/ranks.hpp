// Scores every number of neighbours from one search.
//
// The rank of a row for a query is 1 plus the number of rows strictly closer to that query. A row
// takes part in the query's estimate for every k from its rank on.
#pragma once

#include "index.hpp"

namespace kinlearn {

// The rank of each entry of sorted lists, where an entry stands for `counts` rows.
void rank_in_lists(Ragged<const double> distances, Indices counts, std::span<Index> ranks);

// The rank that each of `distances` would have for its row, given the sorted distances from that
// row to its nearest others: `radii[row - first_row]`. Rows outside the table are skipped.
void rank_in_table(Indices rows, std::span<const double> distances, Matrix<const double> radii,
                   Index first_row, std::span<Index> ranks, int threads);

// The mean target of each group of identical rows, as a sparse matrix.
struct Means {
  Ragged<const Index> columns;
  Ragged<const double> values;
  Index width;
};

// Lists of voters. Voter `v` is the group `rows.items[v]`, and joins at k = `ranks[v]`. List `i`
// belongs to `queries[i]`, and is scored only for k below `ends[i]`.
struct Voters {
  Ragged<const Index> rows;
  Indices ranks;
  std::span<const double> weights;
  Indices queries;
  Indices ends;
};

// Query `q` stands for `counts[q]` held-out rows, or that much weight, whose targets have the mean
// `means[q]` and the sum of squared deviations `scatters[q]`.
struct HeldOut {
  Means means;
  std::span<const double> counts, scatters;
};

// Adds to `errors[k - 1]` the squared error of every query that has voters at k.
void add_errors(const Voters& voters, const Means& means, const HeldOut& held_out,
                std::span<double> errors, int threads);

}  // namespace kinlearn

// A k-d tree whose nodes have eight children, so that boxes and points are both met in vectors.
#pragma once

#include <array>
#include <vector>

#include "neighbors/neighborhoods.hpp"
#include "rows/engine.hpp"

namespace kinlearn {

struct KdTree {
  static constexpr Index kFanOut = 8, kLeafSize = 32;

  // A run of points in tree order. It is a leaf unless it has a node, which the root never is.
  struct Branch {
    Index first = 0, size = 0, node = 0;
  };
  using Node = std::array<Branch, kFanOut>;

  // The tight boxes of a node's branches, along one column. An unused branch is infinitely far.
  struct alignas(64) Extents {
    double low[kFanOut], high[kFanOut];
  };

  Measure measure;  // a Minkowski distance, or a power of one
  double p;
  Index columns;
  std::vector<Index> rows;       // in tree order
  std::vector<double> points;    // leaf after leaf, each column after column
  std::vector<Node> nodes;       // the root first, and parents before their children
  std::vector<Extents> extents;  // `columns` for each node
};

// Needs at least one row and one column.
KdTree build_tree(Matrix<const double> points, Measure measure, double p, int threads);

// Writes, for each query, a place in tree order that is near it.
void locate(const KdTree& tree, Matrix<const double> queries, std::span<Index> places, int threads);

// The parts follow the order of `ids`.
std::vector<Neighborhoods> search(const KdTree& tree, Matrix<const double> queries, Indices ids,
                                  const Request& request, int threads);

// How many leaves that search would open.
Index count_leaves(const KdTree& tree, Matrix<const double> queries, Indices ids,
                   const Request& request);

}  // namespace kinlearn

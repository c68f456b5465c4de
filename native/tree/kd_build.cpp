// Builds a k-d tree, one level of nodes at a time.
#include <numeric>

#include "simd/simd.hpp"
#include "threads.hpp"
#include "tree/kd_tree.hpp"

namespace kinlearn {
namespace {

using Points = Matrix<const double>;
using Branch = KdTree::Branch;

struct Cut {
  Index column;
  double value;
};

// Through the mean of the column that varies most in a sample. Unlike the median, the mean falls
// between the values of a column that has few, and so keeps their boxes apart.
Cut choose_cut(Points points, Indices rows) {
  const Index size = std::ssize(rows), step = std::max<Index>(1, size / (size > 1024 ? 128 : 24));
  const double count = divide_up(size, step);
  Cut cut{0, 0};
  double widest = -1;
  for (Index column = 0; column < points.columns; ++column) {
    const double origin = points[rows[0]][column];
    double sum = 0, squares = 0;
    for (Index i = 0; i < size; i += step) {
      const double offset = points[rows[i]][column] - origin;
      sum += offset;
      squares += offset * offset;
    }
    const double spread = squares - sum * sum / count;
    if (spread > widest) widest = spread, cut = {column, origin + sum / count};
  }
  return cut;
}

// Reorders `rows` into two sides, and returns the size of the first.
Index split(Points points, std::span<Index> rows) {
  const Cut cut = choose_cut(points, rows);
  const auto value = [&](Index row) { return points[row][cut.column]; };
  const Index size = std::ssize(rows);
  Index below = 0;
  for (Index& row : rows) {
    const bool is_below = value(row) < cut.value;
    std::swap(row, rows[below]);
    below += is_below;
  }
  if (std::min(below, size - below) > size / 32) return below;
  // Lopsided cuts would make the tree as deep as it has points.
  std::ranges::nth_element(rows, rows.begin() + size / 2, {}, value);
  return size / 2;
}

KdTree::Node branch_out(Points points, std::span<Index> rows, Branch whole) {
  KdTree::Node node{Branch{whole.first, whole.size}};
  for (Index used = 1; used < KdTree::kFanOut; ++used) {
    Branch& largest = *std::ranges::max_element(node, {}, &Branch::size);
    if (largest.size <= KdTree::kLeafSize) break;
    const Index size = split(points, rows.subspan(largest.first, largest.size));
    node[used] = {largest.first + size, largest.size - size};
    largest.size = size;
  }
  std::ranges::sort(node, {}, &Branch::first);
  return node;
}

void grow_nodes(KdTree& tree, Points points, int threads) {
  std::vector<Branch> level{{0, points.rows}};
  while (!level.empty()) {
    const Index done = std::ssize(tree.nodes);
    tree.nodes.resize(done + level.size());
    parallel_for(std::ssize(level), threads,
                 [&](Index i) { tree.nodes[done + i] = branch_out(points, tree.rows, level[i]); });
    level.clear();
    for (KdTree::Node& node : std::span(tree.nodes).subspan(done)) {
      for (Branch& branch : node) {
        if (branch.size <= KdTree::kLeafSize) continue;
        branch.node = std::ssize(tree.nodes) + std::ssize(level);
        level.push_back(branch);
      }
    }
  }
}

void fill_leaves(KdTree& tree, Points points, Index node) {
  for (Index slot = 0; slot < KdTree::kFanOut; ++slot) {
    const Branch leaf = tree.nodes[node][slot];
    if (leaf.node) continue;
    double* to = &tree.points[leaf.first * tree.columns];
    for (Index column = 0; column < tree.columns; ++column) {
      double low = kInfinity<double>, high = -low;
      for (Index row : Indices(tree.rows).subspan(leaf.first, leaf.size)) {
        const double value = *to++ = points[row][column];
        low = min(low, value);
        high = max(high, value);
      }
      KdTree::Extents& extents = tree.extents[node * tree.columns + column];
      extents.low[slot] = low;
      extents.high[slot] = high;
    }
  }
}

void enclose_children(KdTree& tree, Index node) {
  for (Index slot = 0; slot < KdTree::kFanOut; ++slot) {
    const Index child = tree.nodes[node][slot].node;
    for (Index column = 0; child && column < tree.columns; ++column) {
      const KdTree::Extents& inner = tree.extents[child * tree.columns + column];
      KdTree::Extents& outer = tree.extents[node * tree.columns + column];
      outer.low[slot] = std::ranges::min(inner.low);
      outer.high[slot] = std::ranges::max(inner.high);
    }
  }
}

}  // namespace

KdTree build_tree(Points points, Measure measure, double p, int threads) {
  threads = threads_for(100.0 * points.rows * points.columns, threads);
  KdTree tree{measure, p, points.columns, std::vector<Index>(points.rows), {}, {}, {}};
  std::iota(tree.rows.begin(), tree.rows.end(), 0);
  grow_nodes(tree, points, threads);

  // A search reads every leaf as if it were full, and so reads past the last.
  tree.points.resize(points.rows * points.columns + KdTree::kLeafSize);
  const Index nodes = std::ssize(tree.nodes);
  tree.extents.resize(nodes * points.columns);
  parallel_for(nodes, threads, [&](Index node) { fill_leaves(tree, points, node); });
  for (Index node = nodes - 1; node >= 0; --node) enclose_children(tree, node);
  return tree;
}

}  // namespace kinlearn

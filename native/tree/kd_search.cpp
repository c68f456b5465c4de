// Walks a k-d tree, nearest box first.
#include "neighbors/shortlist.hpp"
#include "rows/measures.hpp"
#include "threads.hpp"
#include "tree/kd_tree.hpp"

namespace kinlearn {
namespace {

constexpr Index kWidth = kLanes<double>, kQueriesPerTask = 128, kLongList = 24;

// Boxes and points go through the same arithmetic as in a scan, column by column. So keys equal
// the scan's to the last bit, and rounding never puts a box farther than a point inside it.
template <class M>
class Walker {
 public:
  Walker(const KdTree& tree, M measure, const double* query)
      : tree_(tree), measure_(measure), query_(query) {}

  // Offers every point that could enter the list, and returns the number of leaves opened.
  Index visit(Index node, Shortlist& list) const {
    Tickets tickets = rate_branches(node);
    Index leaves = 0;
    while (true) {
      const std::int64_t next = std::ranges::min(tickets), slot = next & kSlotBits;
      if (!(std::bit_cast<double>(next - slot) <= list.bound())) return leaves;
      tickets[slot] = kUsed;
      const KdTree::Branch& branch = tree_.nodes[node][slot];
      leaves += branch.node ? visit(branch.node, list) : open_leaf(branch, list);
    }
  }

  // The same where a radius fixes the bound. Order then gains nothing, so the boxes are taken from
  // a queue, with no branch on any one of them.
  Index visit_within(Shortlist& list, std::vector<KdTree::Branch>& queue) const {
    Index leaves = 0, end = 0;
    const auto add_branches = [&](Index node) {
      if (end + KdTree::kFanOut > std::ssize(queue)) queue.resize(2 * end + KdTree::kFanOut);
      const Tickets tickets = rate_branches(node);
      const double bound = list.bound();
      for (Index slot = 0; slot < KdTree::kFanOut; ++slot) {
        queue[end] = tree_.nodes[node][slot];
        end += std::bit_cast<double>(tickets[slot] - slot) <= bound;
      }
    };
    add_branches(0);
    for (Index next = 0; next < end; ++next) {
      const KdTree::Branch branch = queue[next];
      if (branch.node) {
        add_branches(branch.node);
      } else {
        leaves += open_leaf(branch, list);
      }
    }
    return leaves;
  }

  Index descend() const {
    KdTree::Branch branch;
    do {
      branch = tree_.nodes[branch.node][std::ranges::min(rate_branches(branch.node)) & kSlotBits];
    } while (branch.node);
    return branch.first;
  }

 private:
  // A ticket is the key of a branch's box, with the branch's slot in its lowest bits. As integers
  // tickets keep the order of their keys, so one minimum finds both the key and the slot.
  using Tickets = std::array<std::int64_t, KdTree::kFanOut>;
  static constexpr std::int64_t kSlotBits = KdTree::kFanOut - 1;
  static constexpr std::int64_t kUsed = std::numeric_limits<std::int64_t>::max();  // a NaN

  Tickets rate_branches(Index node) const {
    std::array<Vec<double>, KdTree::kFanOut / kWidth> keys{};
    const KdTree::Extents* extents = &tree_.extents[node * tree_.columns];
    for (Index column = 0; column < tree_.columns; ++column, ++extents) {
      const Vec<double> query = broadcast(query_[column]);
      for (Index v = 0; v < std::ssize(keys); ++v) {
        const Vec<double> above_low = max(query, load(extents->low + v * kWidth));
        keys[v] = measure_.add(keys[v], query, min(above_low, load(extents->high + v * kWidth)));
      }
    }
    auto tickets = std::bit_cast<Tickets>(keys);
    for (Index slot = 0; slot < KdTree::kFanOut; ++slot) {
      tickets[slot] = (tickets[slot] & kUsed & ~kSlotBits) | slot;
    }
    return tickets;
  }

  Index open_leaf(const KdTree::Branch& leaf, Shortlist& list) const {
    constexpr Index vectors = KdTree::kLeafSize / kWidth;
    Vec<double> totals[vectors] = {};
    const double* points = &tree_.points[leaf.first * tree_.columns];
    Index column = 0;
    do {
      const Vec<double> query = broadcast(query_[column]);
#pragma GCC unroll 16
      for (Index v = 0; v < vectors; ++v) {
        totals[v] = measure_.add(totals[v], query, load(points + v * kWidth));
      }
      points += leaf.size;
    } while (++column < tree_.columns);

    double keys[KdTree::kLeafSize];
    std::uint64_t near = 0;
#pragma GCC unroll 16
    for (Index v = 0; v < vectors; ++v) {
      store(keys + v * kWidth, totals[v]);
      near |= true_lanes(totals[v] <= list.bound()) << (v * kWidth);
    }
    for (near &= (std::uint64_t{1} << leaf.size) - 1; near; near &= near - 1) {
      const int point = std::countr_zero(near);
      list.offer(keys[point], tree_.rows[leaf.first + point]);
    }
    return 1;
  }

  const KdTree& tree_;
  const M measure_;
  const double* const query_;
};

auto with_measure(const KdTree& tree, auto use) {
  if (tree.measure == Measure::squared_euclidean) return use(measures::SquaredEuclidean{});
  if (tree.measure == Measure::manhattan) return use(measures::Manhattan{});
  if (tree.measure == Measure::chebyshev) return use(measures::Chebyshev{});
  return use(measures::Minkowski{{}, tree.p});
}

// A long list reaches about as far as the last one, whose query was nearby. Guessing so spares the
// rows that would enter it only to be pushed out. A wrong guess costs a second walk, and so
// guessing stops while it fails often. Returns the number of leaves opened.
Index search_some(const KdTree& tree, Matrix<const double> queries, Indices ids,
                  const Request& request, Neighborhoods& found) {
  const double margin = std::pow(1 + 4 / std::sqrt(request.k),
                                 request.gauge.power / std::min<Index>(tree.columns, 5));
  Shortlist list(request);
  found.reserve(std::ssize(ids), request);
  return with_measure(tree, [&](auto measure) {
    Index leaves = 0, checked = 0, misses = 0;
    std::optional<double> bound;
    std::vector<KdTree::Branch> queue;
    for (Index i = 0; i < std::ssize(ids); ++i) {
      if (i + 1 < std::ssize(ids)) __builtin_prefetch(queries[ids[i + 1]]);
      const bool guesses = request.radii.empty() && request.k >= kLongList && 6 * misses < i;
      if (guesses) list.guess(*bound * margin);
      list.end_at(request.radius(ids[i]));
      do {
        const Walker walker(tree, measure, queries[ids[i]]);
        leaves += request.radii.empty() ? walker.visit(0, list) : walker.visit_within(list, queue);
        bound = list.move_to(found);
        misses += !bound;
      } while (!bound);
      if (leaves - checked > 1000) checked = leaves, checkpoint();
    }
    return leaves;
  });
}

}  // namespace

void locate(const KdTree& tree, Matrix<const double> queries, std::span<Index> places,
            int threads) {
  threads = threads_for(500.0 * queries.rows * queries.columns, threads);
  parallel_for(divide_up(queries.rows, kQueriesPerTask), threads, [&](Index task) {
    const Index end = std::min(queries.rows, (task + 1) * kQueriesPerTask);
    for (Index i = task * kQueriesPerTask; i < end; ++i) {
      places[i] = Walker(tree, measures::Manhattan{}, queries[i]).descend();
    }
  });
}

std::vector<Neighborhoods> search(const KdTree& tree, Matrix<const double> queries, Indices ids,
                                  const Request& request, int threads) {
  const Index step = std::clamp<Index>(std::ssize(ids) / 16, 1, kQueriesPerTask);
  std::vector<Neighborhoods> parts(divide_up(std::ssize(ids), step));
  threads = threads_for(300.0 * std::ssize(ids) * tree.columns * request.typical_size(), threads);
  parallel_for(std::ssize(parts), threads, [&](Index task) {
    Neighborhoods found;
    search_some(tree, queries, slice(ids, task * step, step), request, found);
    parts[task] = std::move(found);
  });
  return parts;
}

Index count_leaves(const KdTree& tree, Matrix<const double> queries, Indices ids,
                   const Request& request) {
  Neighborhoods found;
  return search_some(tree, queries, ids, request, found);
}

}  // namespace kinlearn

// One sum for each of several problems, as in training.
#include "reduce/reducers.hpp"
#include "reduce/weighted_sum.hpp"
#include "rows/picker.hpp"

namespace kinlearn {
namespace {

// A list's panels are dealt to this many tasks at most, each with totals of its own. The number
// does not follow the threads, so that nor does the order of the sums.
constexpr Index kMostHands = 32;

template <class T>
double dot(const T* values, std::span<const double> weights) {
  Vec<double> total{};
  for (Index c = 0; c < std::ssize(weights); c += kLanes<double>) {
    total = multiply_add(load_widened(values + c), load(&weights[c]), total);
  }
  return fold(total, std::plus{});
}

// Adds what the `width` columns from `left` give to the rows below them, and get from those rows
// and from each other.
template <class T>
void add_panel(const Rows<T>& rows, Indices ids, const double* weights, Index left, Index width,
               double* totals) {
  const Indices some = slice(ids, left, width);
  std::vector<double> own(strip_stride<T>(some.size()));
  sweep(rows, ids.subspan(left), rows, some, [&](Index first, Matrix<const T> strip) {
    const Index top = left + first;
    add_weighted(strip, [&](Index r) { return weights[top + r]; }, own.data());
    for (Index r = std::max<Index>(width - first, 0); r < strip.rows; ++r) {
      totals[top + r] += dot(strip[r], {weights + left, std::size_t(width)});
    }
  });
  for (Index c = 0; c < std::ssize(some); ++c) totals[left + c] += own[c];
}

// Summing the whole stretch that the columns lie in is quicker than picking them out of each row.
template <class T>
void sum_stored(const Rows<T>& rows, Indices sources, std::span<const double> weights,
                Indices columns, double* out) {
  const auto [low, high] = std::ranges::minmax(columns);
  const Index first = rows.stored(low).first;
  const Index skipped = (low - first) / kStripPadding<T> * kStripPadding<T>;
  std::vector<const T*> starts;
  for (Index id : sources) starts.push_back(stored_between(rows, id, low, high).values + skipped);
  std::vector<double> total(strip_stride<T>(high + 1 - first - skipped));
  add_widened<T>(starts, weights, total);
  for (Index id : columns) *out++ = total[id - first - skipped];
}

}  // namespace

template <class T>
void separate_sums(const Rows<T>& rows, Ragged<const Index> sources,
                   std::span<const double> weights, Ragged<const Index> targets,
                   std::span<double> out, int threads) {
  double values = 0;
  for (Index b = 0; b < targets.size(); ++b)
    values += double(sources[b].size()) * targets[b].size();
  threads = threads_for(rows, values, threads);

  struct Task {
    Index block, left;
    Indices columns;
  };
  std::vector<Task> tasks;
  for (Index b = 0; b < targets.size(); ++b) {
    const Index width = panel_width(rows, targets[b].size(), targets.size() > 1 ? 1 : threads);
    for (Index left = 0; left < std::ssize(targets[b]); left += width) {
      tasks.push_back({b, targets.offsets[b] + left, slice(targets[b], left, width)});
    }
  }

  parallel_for(tasks.size(), threads, [&](Index t) {
    const Task& task = tasks[t];
    if (rows.stored(task.columns[0]).values) {
      const Indices ids = sources[task.block];
      const auto own = weights.subspan(sources.offsets[task.block], ids.size());
      return sum_stored(rows, ids, own, task.columns, &out[task.left]);
    }
    std::vector<double> total(strip_stride<T>(task.columns.size()));
    sweep(rows, sources[task.block], rows, task.columns, [&](Index top, Matrix<const T> strip) {
      const double* const own = &weights[sources.offsets[task.block] + top];
      add_weighted(strip, [&](Index r) { return own[r]; }, total.data());
    });
    std::copy_n(total.begin(), task.columns.size(), &out[task.left]);
  });
}

template <class T>
void symmetric_sums(const Rows<T>& rows, Ragged<const Index> lists, std::span<const double> weights,
                    std::span<double> out, int threads) {
  struct Hand {
    Index list, first, step;
    std::vector<double> totals;
  };
  const Index width = strip_stride<T>(std::min<Index>(rows.workload().panel_columns, 128));
  std::vector<Hand> hands;
  double values = 0;
  for (Index b = 0; b < lists.size(); ++b) {
    const Index size = lists[b].size(), count = std::min(divide_up(size, width), kMostHands);
    for (Index h = 0; h < count; ++h) hands.push_back({b, h * width, count * width, {}});
    values += 0.5 * size * size;
  }
  parallel_for(hands.size(), threads_for(rows, values, threads), [&](Index h) {
    Hand& hand = hands[h];
    const Indices ids = lists[hand.list];
    hand.totals.resize(ids.size());
    for (Index left = hand.first; left < std::ssize(ids); left += hand.step) {
      add_panel(rows, ids, &weights[lists.offsets[hand.list]], left, width, hand.totals.data());
    }
  });
  std::ranges::fill(out, 0);
  for (const Hand& hand : hands) {
    double* const to = &out[lists.offsets[hand.list]];
    for (Index i = 0; i < std::ssize(hand.totals); ++i) to[i] += hand.totals[i];
  }
}

template void symmetric_sums(const Rows<float>&, Ragged<const Index>, std::span<const double>,
                             std::span<double>, int);
template void symmetric_sums(const Rows<double>&, Ragged<const Index>, std::span<const double>,
                             std::span<double>, int);
template void separate_sums(const Rows<float>&, Ragged<const Index>, std::span<const double>,
                            Ragged<const Index>, std::span<double>, int);
template void separate_sums(const Rows<double>&, Ragged<const Index>, std::span<const double>,
                            Ragged<const Index>, std::span<double>, int);

}  // namespace kinlearn

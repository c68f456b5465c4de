// Many sums over the same rows, as in prediction. Each run of rows is summed alone, and the runs
// are then added in order, so it makes no difference how the work is shared out.
#include "reduce/reducers.hpp"
#include "reduce/weighted_sum.hpp"

namespace kinlearn {
namespace {

// The totals of one run should stay in the second-level cache.
constexpr Index kMostTotals = 32 * 1024;

// One run's share of its sums, for one panel of queries. Vectors lie along the queries or, where
// those are few, along the sums. Each total meets the same roundings either way.
template <class T>
class RunTotals {
 public:
  RunTotals(const Weights<T>& weights, Index queries)
      : weights_(weights),
        queries_(queries),
        along_sums_(2 * queries <= kStripPadding<T> &&
                    weights.values.columns % kStripPadding<T> == 0),
        stride_(along_sums_ ? weights.values.columns : strip_stride<T>(queries)),
        totals_(stride_ * (along_sums_ ? queries : weights.sums.columns)) {}

  void compute(Index run, Indices all, Sweeper<T>& sweeper) {
    std::ranges::fill(totals_, 0);
    const Indices ids = Ragged<const Index>{weights_.offsets, all}[run];
    sweeper(ids, [&](Index top, Matrix<const T> strip) {
      const Matrix<const T> own{weights_.values[ids[top]], strip.rows, weights_.values.columns};
      for (Index c = 0; along_sums_ && c < queries_; ++c) {
        add_weighted(own, [&](Index r) { return strip[r][c]; }, &totals_[c * stride_]);
      }
      for (Index j = 0; !along_sums_ && j < weights_.sums.columns; ++j) {
        add_weighted(strip, [&](Index r) { return own[r][j]; }, &totals_[j * stride_]);
      }
    });
  }

  void add_to(Matrix<double> out, Index left, Index run) const {
    const Index* const sums = weights_.sums[run];
    for (Index c = 0; along_sums_ && c < queries_; ++c) {
      for (Index j = 0; j < weights_.sums.columns; ++j) {
        out[sums[j]][left + c] += totals_[c * stride_ + j];
      }
    }
    for (Index j = 0; !along_sums_ && j < weights_.sums.columns; ++j) {
      double* __restrict const to = out[sums[j]] + left;
      const double* const from = &totals_[j * stride_];
      if (j + 8 < weights_.sums.columns) __builtin_prefetch(out[sums[j + 8]] + left, 1);
      for (Index c = 0; c < queries_; ++c) to[c] += from[c];
    }
  }

 private:
  const Weights<T>& weights_;
  const Index queries_;
  const bool along_sums_;
  const Index stride_;
  std::vector<double> totals_;
};

void start(Matrix<double> out, std::span<const double> starts, Index left, Index count) {
  for (Index m = 0; m < out.rows; ++m) std::fill_n(out[m] + left, count, starts[m]);
}

}  // namespace

template <class T>
void shared_sums(const Rows<T>& reference, const Weights<T>& weights,
                 std::span<const double> starts, const Rows<T>& queries, Matrix<double> out,
                 int threads) {
  const std::vector<Index> all = count_to(reference.size()), columns = count_to(queries.size());
  const Index runs = weights.sums.rows, size = all.size(), count = columns.size();
  const double per_value = weights.sums.columns / (reference.workload().cost + 4);
  if (count == 0) return;
  threads = threads_for(queries, double(size) * strip_stride<T>(count) * (1 + per_value), threads);

  // Queries that fill one vector cannot be shared out, so the runs are.
  if (count <= kStripPadding<T> && threads > 1) {
    const Index runs_per_task = divide_up(runs, 4 * threads);
    std::vector<RunTotals<T>> totals(runs, RunTotals(weights, count));
    parallel_for(divide_up(runs, runs_per_task), threads, [&](Index task) {
      Sweeper sweeper(reference, queries, columns, size);
      const Index end = std::min(runs, (task + 1) * runs_per_task);
      for (Index run = task * runs_per_task; run < end; ++run)
        totals[run].compute(run, all, sweeper);
    });
    start(out, starts, 0, count);
    for (Index run = 0; run < runs; ++run) totals[run].add_to(out, 0, run);
    return;
  }

  const Index widest = strip_stride<T>(1 + kMostTotals / weights.sums.columns);
  const Index width = std::min(panel_width(queries, count, threads), widest);
  parallel_for(divide_up(count, width), threads, [&](Index panel) {
    const Indices some = slice(Indices(columns), panel * width, width);
    Sweeper sweeper(reference, queries, some, size);
    RunTotals totals(weights, std::ssize(some));
    start(out, starts, some[0], std::ssize(some));
    for (Index run = 0; run < runs; ++run) {
      totals.compute(run, all, sweeper);
      totals.add_to(out, some[0], run);
    }
  });
}

template void shared_sums(const Rows<float>&, const Weights<float>&, std::span<const double>,
                          const Rows<float>&, Matrix<double>, int);
template void shared_sums(const Rows<double>&, const Weights<double>&, std::span<const double>,
                          const Rows<double>&, Matrix<double>, int);

}  // namespace kinlearn

// Sequential minimal optimisation with second-order pair selection (Fan, Chen and Lin, 2005).
#include "smo/pairs.hpp"

#include <array>
#include <cmath>

#include "reduce/weighted_sum.hpp"
#include "smo/block_matrix.hpp"
#include "smo/newton.hpp"

namespace kinlearn {
namespace {

constexpr Index kStepsBetweenChecks = 256;
// The rows of a larger block come from main memory, and are asked for this far ahead.
constexpr Index kCachedVariables = 2048, kAhead = 1024;
// The matrix of a block this small is one or two panels, and quickest made in one pass.
constexpr Index kFewVariables = 128;

template <class T>
struct Largest {
  T value;
  Index place;
};

// For each lane, the largest of the values that `vector_at` gives, a vector at a time, and its
// place.
template <class T>
std::pair<Vec<T>, Mask<T>> largest_by_lane(Index size, auto vector_at) {
  Vec<T> highest = broadcast(-kInfinity<T>);
  Mask<T> places{}, next{};
  for (int lane = 0; lane < kLanes<T>; ++lane) next[lane] = lane;
  for (Index t = 0; t < size; t += kLanes<T>, next += kLanes<T>) {
    // Comparing afterwards keeps that slow step out of the chain from one vector to the next.
    const Vec<T> before = std::exchange(highest, max(vector_at(t), highest));
    places = highest != before ? next : places;
  }
  return {highest, places};
}

// The largest of them all. The first of equals wins.
template <class T>
Largest<T> find_largest(Index size, auto vector_at) {
  const auto [highest, places] = largest_by_lane<T>(size, vector_at);
  const T value = highest_lane(highest);
  return {value, lowest_lane(highest == value ? places : Mask<T>{} + Lane<Mask<T>>(size))};
}

// One block. Coefficients stay in float64, but slopes are kept in the precision of the kernel
// values: each as its distance from a middle level at the start, plus the drift of its score since.
// The slopes that matter are then small numbers, with all their digits.
template <class T>
class PairLoop {
 public:
  PairLoop(const Rows<T>& rows, std::span<const T> diagonal, Indices ids,
           const Variables& variables, const PairRules& rules, int threads)
      : matrix(rows, ids),
        v_(variables),
        rules_(rules),
        threads_(threads),
        sides_(variables.sides()),
        split_(variables.offsets[1] - variables.offsets[0]),
        size_(ids.size()),
        stride_(strip_stride<T>(size_)),
        strip_rows_(divide_up(rows.workload().strip_rows, 2)),
        ahead_(size_ > kCachedVariables ? kAhead : 0),
        levels_{middle_level(0, split_), middle_level(split_, size_)},
        memory_(stride_ * (3 + 2 * sides_)),
        drift_(memory_.data()),
        known_(drift_ + stride_),
        diagonal_(known_ + stride_) {
    for (Index i = 0; i < stride_; ++i) {
      drift_[i] = known_[i] = 0;
      diagonal_[i] = i < size_ ? diagonal[ids[i]] : 0;
    }
    for (Index side = 0; side < sides_; ++side) {
      std::fill_n(rises(side), stride_, -kInfinity<T>);
      std::fill_n(falls(side), stride_, kInfinity<T>);
    }
    for (Index i = 0; i < size_; ++i) set(i, v_.coef[i]);
    turn_to(0);
  }

  // The sides take turns, until none can move.
  Index solve(double goal, Index most) {
    const std::vector<double> start(v_.coef.begin(), v_.coef.end());
    Largest<T> rising = highest_rise();
    Index steps = 0, last_newton = 0, side = 0;
    for (Index idle = 0; steps < most && idle < sides_;) {
      const Index i = rising.place;
      const Partner partner =
          rising.value > -kInfinity<T> ? best_partner(i, rising.value) : Partner{};
      if (partner.violation > 0) middle_ = rising.value - partner.violation / 2;
      const double stretch = steps < rules_.exact_steps ? 1 : rules_.overrelaxation;
      const double step = partner.violation > goal ? move(i, partner.place, stretch) : 0;
      turn_to(side = sides_ - 1 - side);
      if (step == 0) {
        if (++idle < sides_) rising = highest_rise();
        continue;
      }
      idle = 0;
      rising = update_scores(row(i), row(partner.place), step);
      if (++steps % kStepsBetweenChecks != 0) continue;
      checkpoint();
      const std::vector<Index> free = free_variables();
      if (newton_is_due(free.size(), steps - last_newton)) {
        move_together(free);
        rising = highest_rise();
        last_newton = steps;
      }
    }
    settle_scores(start);
    return steps;
  }

  BlockMatrix<T> matrix;

 private:
  struct Partner {
    Index place;
    T violation;
  };

  // A variable's slopes are infinite on the side that it is not on.
  T* rises(Index side) const { return diagonal_ + stride_ * (1 + 2 * side); }
  T* falls(Index side) const { return rises(side) + stride_; }
  void turn_to(Index side) { rise_ = rises(side), fall_ = falls(side); }

  double middle_level(Index first, Index end) const {
    double top = -Variables::kBlocked, bottom = Variables::kBlocked;
    for (Index i = first; i < end; ++i) {
      top = max(top, v_.score[i] + v_.rise_offset(i));
      bottom = min(bottom, v_.score[i] + v_.fall_offset(i));
    }
    return std::isfinite(top + bottom) ? (top + bottom) / 2 : 0;
  }

  Largest<T> highest_rise() const {
    return find_largest<T>(stride_, [&](Index t) { return load(&drift_[t]) + load(&rise_[t]); });
  }

  // The variable whose fall, against the rise of `i`, promises the largest gain.
  [[gnu::noinline]] Partner best_partner(Index i, T top) {
    const T* const values = row(i);
    start_to_fetch(values);
    const Vec<T> own = broadcast(diagonal_[i]), least = broadcast(least_curvature(i));
    Vec<T> widest{};
    const Largest<T> gain = find_largest<T>(stride_, [&](Index t) {
      __builtin_prefetch(values + t + ahead_);
      const Vec<T> gap = max(top - (load(&drift_[t]) + load(&fall_[t])), Vec<T>{});
      const Vec<T> curvature =
          multiply_add(load(values + t), broadcast<T>(-2), own + load(&diagonal_[t]));
      widest = max(gap, widest);
      return gap * gap / max(curvature, least);
    });
    return {gain.place, gain.value > 0 ? highest_lane(widest) : 0};
  }

  // Stands in for a curvature that is lost in rounding, or negative.
  T least_curvature(Index i) const {
    return std::abs(diagonal_[i]) * std::numeric_limits<T>::epsilon() +
           std::numeric_limits<T>::min();
  }

  // Raises `i` and lowers `j` by a multiple of the best step, as far as their limits allow.
  double move(Index i, Index j, double stretch) {
    const double a = v_.coef[i], b = v_.coef[j];
    const double gap = double(drift_[i] + rise_[i]) - double(drift_[j] + fall_[j]);
    const double curvature = double(diagonal_[i]) + diagonal_[j] - 2.0 * row(i)[j];
    const double ceiling = v_.ceiling(i), floor = v_.floor(j);
    const double step = std::min(
        {stretch * gap / std::max<double>(curvature, least_curvature(i)), ceiling - a, b - floor});
    // A remainder that only rounding left would count as a free variable, and shift the intercept.
    const auto reaches = [=](double from, double to) {
      return std::abs(to - from) <= step + 1e-15 * (std::abs(from) + step);
    };
    const double raised = reaches(a, ceiling) ? ceiling : a + step;
    const double lowered = reaches(b, floor) ? floor : b - step;
    if (!(step > 0) || (raised == a && lowered == b)) return 0;
    set(i, raised);
    set(j, lowered);
    return step;
  }

  void set(Index i, double coef) {
    v_.coef[i] = coef;
    const Index side = i >= split_;
    rises(side)[i] = v_.score[i] - levels_[side] + v_.rise_offset(i);
    falls(side)[i] = v_.score[i] - levels_[side] + v_.fall_offset(i);
  }

  std::vector<Index> free_variables() const {
    std::vector<Index> free;
    for (Index i = 0; i < size_; ++i) {
      if (v_.rise_offset(i) == v_.fall_offset(i)) free.push_back(i);
    }
    return free;
  }

  bool newton_is_due(std::size_t free, double steps) const {
    return 2 < free && free < rules_.newton_due.size() &&
           steps * (size_ + rules_.step_overhead) >
               rules_.newton_due[free] + stopped_share_ * rules_.newton_due_per_stop[free];
  }

  void move_together(Indices free) {
    FreeProblem<T> problem{{}, free, {},
                           {}, {},   std::ranges::lower_bound(free, split_) - free.begin()};
    for (Index i : free) {
      problem.rows.push_back(row(i));
      problem.slope.push_back(drift_[i] + rises(i >= split_)[i]);
      problem.least.push_back(v_.floor(i) - v_.coef[i]);
      problem.most.push_back(v_.ceiling(i) - v_.coef[i]);
    }
    const std::vector<double> change = newton_step(problem, threads_);
    const std::vector<double> total = sum_rows(problem.rows, change);
    double gain = 0;
    for (Index k = 0; k < std::ssize(change); ++k) {
      gain += change[k] * (problem.slope[k] - total[free[k]] / 2);
    }
    if (!(gain > 0)) return;
    for (Index k = 0; k < std::ssize(change); ++k) {
      const Index i = free[k];
      const double floor = v_.floor(i), ceiling = v_.ceiling(i);
      set(i, change[k] <= problem.least[k]  ? floor
             : change[k] >= problem.most[k] ? ceiling
                                            : std::clamp(v_.coef[i] + change[k], floor, ceiling));
    }
    for (Index t = 0; t < size_; ++t) drift_[t] -= total[t];
    stopped_share_ = 1 - double(free_variables().size()) / free.size();
  }

  [[gnu::noinline]] Largest<T> update_scores(const T* raised, const T* lowered, double step) {
    const Vec<T> factor = broadcast<T>(step);
    start_to_fetch(lowered);
    return find_largest<T>(stride_, [&](Index t) {
      __builtin_prefetch(lowered + t + ahead_);
      const Vec<T> score =
          multiply_add(factor, load(lowered + t) - load(raised + t), load(&drift_[t]));
      store(&drift_[t], score);
      return score + load(&rise_[t]);
    });
  }

  void start_to_fetch(const T* values) const {
    for (Index t = 0; t < ahead_; t += kStripPadding<T>) __builtin_prefetch(values + t);
  }

  const T* row(Index i) {
    if (!matrix[i]) compute_rows_with(i);
    return matrix[i];
  }

  // Fills the strip with rows that are likely to be needed next: the worst violators, if the
  // intercept is midway between the ends of the last pair.
  [[gnu::noinline]] void compute_rows_with(Index i) {
    wanted_.assign(1, i);
    known_[i] = kInfinity<T>;
    for (Index before = 0; before < std::ssize(wanted_) && std::ssize(wanted_) < strip_rows_;) {
      before = std::ssize(wanted_);
      const auto [urgency, places] = largest_by_lane<T>(stride_, [&](Index t) {
        const Vec<T> drift = load(&drift_[t]) - middle_;
        return max(drift + load(&rise_[t]), -(drift + load(&fall_[t]))) - load(&known_[t]);
      });
      std::array<std::pair<T, Index>, kLanes<T>> best;
      for (int lane = 0; lane < kLanes<T>; ++lane) best[lane] = {-urgency[lane], places[lane]};
      std::ranges::sort(best);
      for (const auto& [key, place] : best) {
        if (!(key < 0) || std::ssize(wanted_) == strip_rows_) break;
        wanted_.push_back(place);
        known_[place] = kInfinity<T>;
      }
    }
    matrix.compute(wanted_);
  }

  // Applies the net change to the float64 scores, so that they carry one sum's rounding rather than
  // that of every step.
  void settle_scores(const std::vector<double>& start) {
    std::vector<const T*> rows;
    std::vector<double> change;
    rows.reserve(size_), change.reserve(size_);
    for (Index i = 0; i < size_; ++i) {
      if (v_.coef[i] == start[i]) continue;
      rows.push_back(row(i));
      change.push_back(v_.coef[i] - start[i]);
    }
    const std::vector<double> total = sum_rows(rows, change);
    for (Index i = 0; i < size_; ++i) v_.score[i] -= total[i];
  }

  // In float64, since changes can be huge and cancel.
  std::vector<double> sum_rows(std::span<const T* const> rows,
                               std::span<const double> weights) const {
    std::vector<double> total(stride_);
    add_widened(rows.first(weights.size()), weights, total);
    return total;
  }

  const Variables v_;
  const PairRules& rules_;
  const int threads_;
  const Index sides_, split_, size_, stride_, strip_rows_, ahead_;
  const double levels_[2];
  const Buffer<T> memory_;
  T *const drift_, *const known_, *const diagonal_;  // `known_` is infinite once a row is computed
  const T *rise_, *fall_;                            // of the side whose turn it is
  T middle_ = 0;
  std::vector<Index> wanted_;
  double stopped_share_ = rules_.first_stopped_share;  // as the last Newton step left it
};

}  // namespace

template <class T>
void update_pairs(const Rows<T>& rows, std::span<const T> diagonal, Indices ids,
                  const Variables& all, Index sides, std::span<const double> goals,
                  std::span<Index> steps, const PairRules& rules, bool eager, int threads) {
  const Index blocks = steps.size();
  const auto size_of = [&](Index b) {
    return all.offsets[(b + 1) * sides] - all.offsets[b * sides];
  };
  std::vector<Index> waiting;
  double values = 0;
  for (Index b = 0; b < blocks; ++b) {
    if (steps[b] > 0) waiting.push_back(b), values += double(size_of(b)) * size_of(b);
  }
  threads = threads_for(rows, values, threads);
  // The largest go first, so that no thread is left with one at the end.
  if (threads > 1) std::ranges::sort(waiting, std::greater{}, size_of);
  const int helpers = waiting.size() == 1 ? threads : 1;
  parallel_for(waiting.size(), threads, [&](Index turn) {
    const Index b = waiting[turn], first = all.offsets[b * sides], size = size_of(b);
    const auto own = [&](auto items) { return items.subspan(first, size); };
    const Variables variables{all.offsets.subspan(b * sides, sides + 1),
                              own(all.score),
                              own(all.coef),
                              own(all.lower),
                              own(all.upper),
                              all.epsilon};
    PairLoop<T> loop(rows, diagonal, own(ids), variables, rules, helpers);
    if (eager) loop.matrix.compute_all(size > kFewVariables, helpers);
    steps[b] = loop.solve(goals[b], steps[b]);
  });
}

template void update_pairs(const Rows<float>&, std::span<const float>, Indices, const Variables&,
                           Index, std::span<const double>, std::span<Index>, const PairRules&, bool,
                           int);
template void update_pairs(const Rows<double>&, std::span<const double>, Indices, const Variables&,
                           Index, std::span<const double>, std::span<Index>, const PairRules&, bool,
                           int);

}  // namespace kinlearn

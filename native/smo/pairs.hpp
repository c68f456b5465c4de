// The inner loops of the dual solver. Each block of variables is one problem:
//
//     minimise ½ cᵀ K c - targetᵀ c + epsilon Σ |c|
//     for lower <= c <= upper, keeping Σ c as it is.
//
// `score` is target - K c. A variable's *rise* is how fast the objective falls as it goes up, and
// its *fall* is how fast the objective grows as it goes down. At the optimum no rise exceeds any
// fall. A block may have two *sides*, one after the other, which then each keep their own sum.
#pragma once

#include <limits>
#include <vector>

#include "rows/rows.hpp"

namespace kinlearn {

struct Variables {
  Indices offsets;  // where each side starts
  std::span<double> score, coef;
  std::span<const double> lower, upper;
  double epsilon;

  Index sides() const { return std::ssize(offsets) - 1; }

  // What is added to the score to give the rise, or the fall. Infinite where a bound is in the way.
  double rise_offset(Index i) const {
    return coef[i] < upper[i] ? (coef[i] >= 0 ? -epsilon : epsilon) : -kBlocked;
  }
  double fall_offset(Index i) const {
    return coef[i] > lower[i] ? (coef[i] > 0 ? -epsilon : epsilon) : kBlocked;
  }

  // How far a variable can go up, or down, before its slope changes.
  double ceiling(Index i) const { return coef[i] < 0 ? std::min(upper[i], 0.0) : upper[i]; }
  double floor(Index i) const { return coef[i] > 0 ? std::max(lower[i], 0.0) : lower[i]; }

  static constexpr double kBlocked = std::numeric_limits<double>::infinity();
};

// Each variable's rise and fall, and each side's highest rise and lowest fall.
void find_slopes(const Variables& variables, std::span<double> rise, std::span<double> fall,
                 std::span<double> top, std::span<double> bottom);

// In each block, marks up to `quotas` more of the variables whose `sign * value` exceeds
// `sign * limits`, those that exceed it most. The first of equals wins.
void mark_extremes(Ragged<const double> values, double sign, std::span<const double> limits,
                   Indices quotas, std::span<bool> marked);

// The pair loop's decisions, which Python makes. `backends/cpu/costs.py` explains each.
struct PairRules {
  double overrelaxation;
  Index exact_steps;
  double step_overhead, first_stopped_share;
  std::vector<double> newton_due, newton_due_per_stop;  // by the number of free variables
};

// Moves pairs of variables in each block until its highest rise is within `goals` of its lowest
// fall, or no step is possible. `steps` holds the most to take, and then the number taken.
// Variable `i` belongs to row `ids[i]`, and `diagonal` has K(r, r) for every row.
// `eager` says that most variables will move, so that every row may as well be computed at once.
template <class T>
void update_pairs(const Rows<T>& rows, std::span<const T> diagonal, Indices ids,
                  const Variables& variables, Index sides_per_block, std::span<const double> goals,
                  std::span<Index> steps, const PairRules& rules, bool eager, int threads);

}  // namespace kinlearn

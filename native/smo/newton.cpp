#include "smo/newton.hpp"

#include <cmath>
#include <functional>
#include <numeric>

#include "smo/cholesky.hpp"

namespace kinlearn {
namespace {

using Vector = std::vector<double>;

double dot(const double* a, const double* b, Index size) {
  constexpr Index lanes = kLanes<double>;
  Vec<double> sums[4] = {};
  Index i = 0;
  for (; i + 4 * lanes <= size; i += 4 * lanes) {
    for (int v = 0; v < 4; ++v) {
      sums[v] = multiply_add(load(a + i + v * lanes), load(b + i + v * lanes), sums[v]);
    }
  }
  for (; i + lanes <= size; i += lanes) sums[0] = multiply_add(load(a + i), load(b + i), sums[0]);
  double sum = fold((sums[0] + sums[1]) + (sums[2] + sums[3]), std::plus{});
  for (; i < size; ++i) sum += a[i] * b[i];
  return sum;
}

void subtract_multiple(double* __restrict from, double factor, const double* __restrict other,
                       Index size) {
  for (Index i = 0; i < size; ++i) from[i] -= factor * other[i];
}

// Factors K + ridge, in the space where the last variable is minus the sum of the others. The ridge
// outweighs the rounding in K, and turns a flat direction into a long step.
template <class T>
Cholesky<T> factorise(const FreeProblem<T>& problem, int threads) {
  const Index last = problem.slope.size() - 1;
  double scale = 0;
  Vector border(last + 1);
  for (Index i = 0; i <= last; ++i) {
    scale = std::max(scale, std::abs(problem.kernel(i, i)));
    border[i] = problem.kernel(last, i);
  }
  const double ridge = 2 * std::numeric_limits<T>::epsilon() * std::sqrt(last) * scale;
  return {last, threads, [&](Index i, Index j) {
            const double reduced = (problem.kernel(i, j) - border[j]) - (border[i] - border[last]);
            return reduced + (i == j ? 2 : 1) * ridge;
          }};
}

// Variable `i` stays where it is along every `factor.backward(x)` with x at right angles to this.
template <class T>
Vector normal(const Cholesky<T>& factor, Index i, Index last) {
  if (i == last) return factor.forward(Vector(last, 1));
  Vector unit(last);
  unit[i] = 1;
  return factor.forward(unit, i);
}

void remove_component(Vector& x, const Vector& unit) {
  subtract_multiple(x.data(), dot(x.data(), unit.data(), x.size()), unit.data(), x.size());
}

double length_of(const Vector& x) { return std::sqrt(dot(x.data(), x.data(), x.size())); }

void add_orthonormal(std::vector<Vector>& basis, Vector x) {
  double length = length_of(x);
  for (int pass = 0; pass < 2; ++pass) {
    for (const Vector& unit : basis) remove_component(x, unit);
    // Only where nearly all has cancelled does the rounding need a second pass.
    if (const double before = std::exchange(length, length_of(x)); length > before / 100) break;
  }
  for (double& entry : x) entry *= 1 / length;
  basis.push_back(std::move(x));
}

// Makes exact what rounding leaves nearly so: held variables stay, and the others add up to 0.
void keep_feasible(Vector& direction, const Vector& moves, Index first, Index end) {
  const double moving = dot(moves.data() + first, moves.data() + first, end - first);
  const double excess =
      dot(direction.data() + first, moves.data() + first, end - first) / std::max(moving, 1.0);
  for (Index i = first; i < end; ++i) direction[i] = (direction[i] - excess) * moves[i];
}

// The variable that first meets a bound, and how much of the whole step that takes.
struct Stop {
  Index variable = -1;
  double length = 1;
};

template <class T>
Stop first_stop(const FreeProblem<T>& problem, const Vector& change, const Vector& direction) {
  Stop stop;
  for (Index i = 0; i < std::ssize(change); ++i) {
    // Rounding may have left a variable just past the bound that it is now leaving.
    const double reached = change[i] + stop.length * direction[i];
    const bool above = reached > problem.most[i], below = reached < problem.least[i];
    if (!(above && direction[i] > 0) && !(below && direction[i] < 0)) continue;
    const double bound = above ? problem.most[i] : problem.least[i];
    stop = {i, std::clamp((bound - change[i]) / direction[i], 0.0, stop.length)};
  }
  return stop;
}

}  // namespace

template <class T>
Vector newton_step(const FreeProblem<T>& problem, int threads) {
  const Index size = problem.slope.size();
  const Cholesky<T> factor = factorise(problem, threads);
  if (!factor.definite()) return {};

  Vector remaining(size - 1), change(size);
  for (Index i = 0; i < size - 1; ++i) remaining[i] = problem.slope[i] - problem.slope.back();
  remaining = factor.forward(remaining);
  std::vector<Vector> held;
  Vector moves(size, 1);  // 0 once a variable is held

  if (0 < problem.split && problem.split < size) {
    Vector first_side(size - 1);
    std::fill_n(first_side.begin(), problem.split, 1);
    add_orthonormal(held, factor.forward(first_side));
    remove_component(remaining, held.back());
  }
  while (std::ssize(held) < size - 1) {
    Vector direction = factor.backward(remaining);
    direction.push_back(-std::reduce(direction.begin(), direction.end()));
    keep_feasible(direction, moves, 0, problem.split);
    keep_feasible(direction, moves, problem.split, size);
    const auto [first, length] = first_stop(problem, change, direction);
    subtract_multiple(change.data(), -length, direction.data(), size);
    if (first < 0) break;

    change[first] = direction[first] > 0 ? problem.most[first] : problem.least[first];
    moves[first] = 0;
    add_orthonormal(held, normal(factor, first, size - 1));
    for (double& entry : remaining) entry *= 1 - length;
    remove_component(remaining, held.back());
    checkpoint();
  }
  return change;
}

template Vector newton_step(const FreeProblem<float>&, int);
template Vector newton_step(const FreeProblem<double>&, int);

}  // namespace kinlearn

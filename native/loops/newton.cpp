#include "loops/newton.hpp"

#include <cmath>
#include <functional>
#include <numeric>

#include "loops/simd.hpp"
#include "threads.hpp"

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

// L Lᵀ = K + ridge, in the space where the last variable is minus the sum of the others. The ridge
// outweighs the rounding in K, and turns a flat direction into a long step.
class Factor {
 public:
  explicit Factor(const FreeProblem& problem) : size_(problem.slope.size() - 1), l_(size_ * size_) {
    const Matrix<const double> k{problem.kernel.data(), size_ + 1, size_ + 1};
    double scale = 0;
    for (Index i = 0; i <= size_; ++i) scale = std::max(scale, std::abs(k[i][i]));
    const double ridge = 2 * problem.precision * std::sqrt(size_) * scale;
    const double* const last = k[size_];
    for (Index i = 0; i < size_ && definite_; ++i) {
      double* const own = row(i);
      for (Index j = 0; j <= i; ++j) own[j] = (k[i][j] - last[j]) - (last[i] - last[size_]) + ridge;
      forward(own, 0, i);
      const double pivot = own[i] + ridge - dot(own, own, i);
      definite_ = pivot > 0;
      own[i] = std::sqrt(pivot);
      checkpoint();
    }
  }

  bool definite() const { return definite_; }

  // Replaces the first `end` entries of x, which are 0 before `first`, by those of L⁻¹ x.
  void forward(double* x, Index first, Index end) const {
    for (Index i = first; i < end; ++i) {
      x[i] = (x[i] - dot(row(i) + first, x + first, i - first)) / row(i)[i];
    }
  }

  // Returns L⁻ᵀ x, with the last variable restored.
  Vector backward(Vector x) const {
    double sum = 0;
    for (Index i = size_ - 1; i >= 0; --i) {
      sum += x[i] /= row(i)[i];
      subtract_multiple(x.data(), x[i], row(i), i);
    }
    x.push_back(-sum);
    return x;
  }

  // The direction, among those that `backward` takes, that alone moves variable `i`.
  Vector normal(Index i) const {
    Vector x(size_, i == size_);
    if (i < size_) x[i] = 1;
    forward(x.data(), i % size_, size_);
    return x;
  }

 private:
  double* row(Index i) const { return &l_[i * size_]; }

  const Index size_;
  const Buffer<double> l_;
  bool definite_ = true;
};

void remove_component(Vector& x, const Vector& unit) {
  subtract_multiple(x.data(), dot(x.data(), unit.data(), x.size()), unit.data(), x.size());
}

void add_orthonormal(std::vector<Vector>& basis, Vector x) {
  for (int pass = 0; pass < 2; ++pass) {
    for (const Vector& unit : basis) remove_component(x, unit);
  }
  const double length = std::sqrt(dot(x.data(), x.data(), x.size()));
  for (double& entry : x) entry /= length;
  basis.push_back(std::move(x));
}

// Makes exact what rounding leaves nearly so: held variables stay, and the others add up to 0.
void keep_feasible(Vector& direction, const std::vector<Index>& moving) {
  double sum = 0;
  for (Index i : moving) sum += direction[i];
  for (Index i : moving) direction[i] -= sum / moving.size();
}

double gain(const FreeProblem& problem, const Vector& change) {
  const Index size = change.size();
  double total = 0;
  for (Index i = 0; i < size; ++i) {
    total +=
        change[i] * (problem.slope[i] - dot(&problem.kernel[i * size], change.data(), size) / 2);
  }
  return total;
}

}  // namespace

Vector newton_step(const FreeProblem& problem) {
  const Index size = problem.slope.size();
  const Factor factor(problem);
  if (!factor.definite()) return {};

  Vector remaining(size - 1), change(size);
  for (Index i = 0; i < size - 1; ++i) remaining[i] = problem.slope[i] - problem.slope.back();
  factor.forward(remaining.data(), 0, size - 1);
  std::vector<Vector> held;
  std::vector<Index> moving(size);
  std::iota(moving.begin(), moving.end(), 0);

  while (true) {
    Vector direction = factor.backward(remaining);
    keep_feasible(direction, moving);
    const auto bound = [&](Index i) {
      return direction[i] > 0 ? problem.most[i] : problem.least[i];
    };
    const auto reach = [&](Index i) { return std::abs((bound(i) - change[i]) / direction[i]); };
    const Index first = *std::ranges::min_element(moving, {}, reach);
    const double length = min(reach(first), 1.0);
    for (Index i : moving) change[i] += length * direction[i];
    if (length == 1) break;

    change[first] = bound(first);
    std::erase(moving, first);
    if (moving.size() == 1) break;
    add_orthonormal(held, factor.normal(first));
    for (double& entry : remaining) entry *= 1 - length;
    remove_component(remaining, held.back());
    checkpoint();
  }
  return gain(problem, change) > 0 ? change : Vector{};
}

}  // namespace kinlearn

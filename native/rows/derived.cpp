// Rows whose values are a function of other rows' values, applied while the strip is in cache.
#include <functional>
#include <vector>

#include "rows/engine.hpp"
#include "simd/functions.hpp"

namespace kinlearn {
namespace {

constexpr double kProfileCost = 12;

// `Self` supplies `finisher(columns)`, a callable `(self, ids, strip)` that rewrites a strip.
template <class T, class Self>
class DerivedRows : public Rows<T> {
 public:
  DerivedRows(const Rows<T>& inner, double cost) : inner_(inner), cost_(cost) {}

  Index size() const override { return inner_.size(); }

  Workload workload() const override {
    Workload workload = inner_.workload();
    workload.cost += cost_;
    return workload;
  }

  bool comparable(const Rows<T>& other) const override {
    const auto* twin = dynamic_cast<const DerivedRows*>(&other);
    return twin && inner_.comparable(twin->inner_);
  }

  std::unique_ptr<Panel<T>> pack(Indices ids) const override {
    auto finish = static_cast<const Self&>(*this).finisher(ids);
    return std::make_unique<Packed<decltype(finish)>>(inner_.pack(ids), std::move(finish));
  }

 private:
  template <class Finish>
  struct Packed final : Panel<T> {
    Packed(std::unique_ptr<Panel<T>> inner, Finish finish)
        : inner(std::move(inner)), finish(std::move(finish)) {}

    void compare(const Rows<T>& rows, Indices ids, T* strip) override {
      const auto& self = static_cast<const Self&>(rows);
      inner->compare(self.inner_, ids, strip);
      finish(self, ids, strip);
    }

    std::unique_ptr<Panel<T>> inner;
    Finish finish;
  };

  const Rows<T>& inner_;
  const double cost_;
};

template <class T, class Function>
class ProfiledRows final : public DerivedRows<T, ProfiledRows<T, Function>> {
 public:
  ProfiledRows(const Rows<T>& inner, Function function)
      : ProfiledRows::DerivedRows(inner, kProfileCost), function_(function) {}

  auto finisher(Indices columns) const {
    return [this, stride = strip_stride<T>(columns.size())](const auto&, Indices ids, T* strip) {
      const Function function = function_;
      for (T *at = strip, *end = strip + ids.size() * stride; at < end; at += kStripPadding<T>) {
#pragma GCC unroll 4
        for (int c = 0; c < kStripPadding<T>; c += kLanes<T>) store(at + c, function(load(at + c)));
      }
    };
  }

 private:
  const Function function_;
};

template <class T>
class DistanceRows final : public DerivedRows<T, DistanceRows<T>> {
 public:
  DistanceRows(const Rows<T>& inner, std::span<const T> diagonal, T noise)
      : DistanceRows::DerivedRows(inner, 4), diagonal_(diagonal), noise_(noise) {}

  auto finisher(Indices columns) const {
    std::vector<T> packed(strip_stride<T>(columns.size()));
    std::ranges::transform(columns, packed.begin(), [&](Index id) { return diagonal_[id]; });
    return [packed, noise = noise_](const DistanceRows& rows, Indices ids, T* strip) {
      const Vec<T> fraction = broadcast(noise), minus_two = broadcast<T>(-2);
      for (Index id : ids) {
        const Vec<T> own = broadcast(rows.diagonal_[id]);
        for (Index c = 0; c < std::ssize(packed); c += kLanes<T>, strip += kLanes<T>) {
          const Vec<T> both = own + load(&packed[c]);
          const Vec<T> distance = multiply_add(load(strip), minus_two, both);
          store(strip, distance < fraction * abs(both) ? Vec<T>{} : distance);
        }
      }
    };
  }

 private:
  const std::span<const T> diagonal_;
  const T noise_;
};

template <class T>
class CombinedRows final : public DerivedRows<T, CombinedRows<T>> {
 public:
  CombinedRows(const Rows<T>& left, const Rows<T>& right, Combination combination)
      : CombinedRows::DerivedRows(left, right.workload().cost),
        right_(right),
        combination_(combination) {}

  Workload workload() const override {
    const Workload right = right_.workload();
    Workload both = CombinedRows::DerivedRows::workload();
    // A Python function needs its large blocks more than a native loop needs its small ones.
    return right.threaded ? both
                          : Workload{right.strip_rows, right.panel_columns, both.cost, false};
  }

  bool comparable(const Rows<T>& other) const override {
    return CombinedRows::DerivedRows::comparable(other) &&
           right_.comparable(static_cast<const CombinedRows&>(other).right_);
  }

  auto finisher(Indices columns) const {
    return [panel = right_.pack(columns), stride = strip_stride<T>(columns.size()),
            combination = combination_,
            values = std::vector<T>()](const CombinedRows& rows, Indices ids, T* strip) mutable {
      values.resize(ids.size() * stride);
      panel->compare(rows.right_, ids, values.data());
      const auto apply = [&](auto operation) {
        std::transform(strip, strip + values.size(), values.begin(), strip, operation);
      };
      if (combination == Combination::sum) apply(std::plus{});
      if (combination == Combination::product) apply(std::multiplies{});
      if (combination == Combination::quotient) apply(std::divides{});
    };
  }

 private:
  const Rows<T>& right_;
  const Combination combination_;
};

}  // namespace

template <class T>
RowsPointer<T> profiled_rows(const Rows<T>& inner, Profile profile, double scale, double shift,
                             Index degree) {
  const auto with = [&]<class Function>(Function function) -> RowsPointer<T> {
    return std::make_unique<ProfiledRows<T, Function>>(inner, function);
  };
  const auto affine = [a = T(scale), b = T(shift)](Vec<T> v) {
    return multiply_add(v, broadcast(a), broadcast(b));
  };
  if (profile == Profile::power) return with([=](Vec<T> v) { return power(affine(v), degree); });
  if (profile == Profile::tanh) return with([=](Vec<T> v) { return tanh(affine(v)); });
  if (profile == Profile::root) {
    if (scale == 0.5) return with([](Vec<T> v) { return sqrt(v); });
    return with([exponent = T(scale)](Vec<T> v) { return root(v, exponent); });
  }
  const T rate = std::max<double>(scale * std::numbers::log2e, std::numeric_limits<T>::lowest());
  const T lift = shift * std::numbers::log2e;
  return with([=](Vec<T> v) { return exp2(multiply_add(v, broadcast(rate), broadcast(lift))); });
}

template <class T>
RowsPointer<T> distance_rows(const Rows<T>& inner, std::span<const T> diagonal, double noise) {
  return std::make_unique<DistanceRows<T>>(inner, diagonal, noise);
}

template <class T>
RowsPointer<T> combined_rows(const Rows<T>& left, const Rows<T>& right, Combination combination) {
  return std::make_unique<CombinedRows<T>>(left, right, combination);
}

template RowsPointer<float> profiled_rows(const Rows<float>&, Profile, double, double, Index);
template RowsPointer<double> profiled_rows(const Rows<double>&, Profile, double, double, Index);
template RowsPointer<float> distance_rows(const Rows<float>&, std::span<const float>, double);
template RowsPointer<double> distance_rows(const Rows<double>&, std::span<const double>, double);
template RowsPointer<float> combined_rows(const Rows<float>&, const Rows<float>&, Combination);
template RowsPointer<double> combined_rows(const Rows<double>&, const Rows<double>&, Combination);

}  // namespace kinlearn

// Sparse rows of any width. A panel is an inverted index: for each feature, the columns that have
// it.
#include <numeric>
#include <vector>

#include "rows/measures.hpp"

namespace kinlearn {
namespace {

struct Csr {
  Ragged<const Index> features;
  Ragged<const double> values;
};

// Numbers the distinct features of a panel 0, 1, 2, ... by open addressing.
class FeatureTable {
 public:
  static constexpr Index kAbsent = -1;

  explicit FeatureTable(Index most) : slots_(std::bit_ceil<std::uint64_t>(2 * most + 2)) {}

  Index size() const { return size_; }
  Index find(Index feature) const { return slots_[probe(feature)].number; }

  Index insert(Index feature) {
    Slot& slot = slots_[probe(feature)];
    if (slot.number == kAbsent) slot = {feature, size_++};
    return slot.number;
  }

 private:
  struct Slot {
    Index feature = 0, number = kAbsent;
  };

  std::size_t probe(Index feature) const {
    constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
    std::size_t at = feature * golden_ratio >> std::countl_zero(slots_.size() - 1);
    while (slots_[at].number != kAbsent && slots_[at].feature != feature) {
      at = (at + 1) & (slots_.size() - 1);
    }
    return at;
  }

  std::vector<Slot> slots_;
  Index size_ = 0;
};

template <class M>
double add_one(const M& measure, double total, double a, double b) {
  return measure.add(broadcast(total), broadcast(a), broadcast(b))[0];
}

template <class M>
class SparseRows;

// For measures to which only shared features contribute.
template <class M>
class InvertedPanel final : public Panel<double> {
 public:
  InvertedPanel(const Csr& csr, Indices ids, M measure)
      : stride_(strip_stride<double>(ids.size())),
        postings_(count_entries(csr, ids)),
        table_(postings_.size()),
        measure_(measure) {
    std::vector<Index> numbers;
    numbers.reserve(postings_.size());
    for (Index id : ids) {
      for (Index feature : csr.features[id]) numbers.push_back(table_.insert(feature));
    }
    // A counting sort, which leaves each feature's start where the end of the one before it was.
    starts_.resize(table_.size() + 2);
    for (Index number : numbers) ++starts_[number + 2];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    auto number = numbers.begin();
    for (Index c = 0; c < std::ssize(ids); ++c) {
      for (double value : csr.values[ids[c]]) postings_[starts_[*number++ + 1]++] = {c, value};
    }
  }

  void compare(const Rows<double>& rows, Indices ids, double* strip) override {
    const Csr& csr = static_cast<const SparseRows<M>&>(rows).csr;
    const Ragged<const Posting> postings{starts_, postings_};
    for (Index id : ids) {
      std::fill_n(strip, stride_, 0.0);
      const double* value = csr.values[id].data();
      for (Index feature : csr.features[id]) {
        const double own = *value++;
        const Index number = table_.find(feature);
        if (number == FeatureTable::kAbsent) continue;
        for (const auto [c, other] : postings[number]) {
          strip[c] = add_one(measure_, strip[c], own, other);
        }
      }
      strip += stride_;
    }
  }

 private:
  struct Posting {
    Index column;
    double value;
  };

  static Index count_entries(const Csr& csr, Indices ids) {
    Index count = 0;
    for (Index id : ids) count += std::ssize(csr.features[id]);
    return count;
  }

  const Index stride_;
  std::vector<Posting> postings_;
  std::vector<Index> starts_;
  FeatureTable table_;
  const M measure_;
};

// For direct differences, to which a feature of either row contributes: merges the two lists.
template <class M>
class MergingPanel final : public Panel<double> {
 public:
  MergingPanel(const Csr& csr, Indices ids, M measure) : csr_(csr), ids_(ids), measure_(measure) {}

  void compare(const Rows<double>& rows, Indices ids, double* strip) override {
    const Csr& csr = static_cast<const SparseRows<M>&>(rows).csr;
    const Index stride = strip_stride<double>(ids_.size());
    for (Index id : ids) {
      for (Index c = 0; c < stride; ++c)
        strip[c] = c < std::ssize(ids_) ? merge(csr, id, ids_[c]) : 0;
      strip += stride;
    }
  }

 private:
  double merge(const Csr& csr, Index row, Index column) const {
    const Indices left = csr.features[row], right = csr_.features[column];
    const std::span<const double> a = csr.values[row], b = csr_.values[column];
    double total = 0;
    std::size_t i = 0, j = 0;
    while (i < left.size() && j < right.size()) {
      const bool in_left = left[i] <= right[j], in_right = right[j] <= left[i];
      total = add_one(measure_, total, a[i] * in_left, b[j] * in_right);
      i += in_left;
      j += in_right;
    }
    for (; i < left.size(); ++i) total = add_one(measure_, total, a[i], 0);
    for (; j < right.size(); ++j) total = add_one(measure_, total, 0, b[j]);
    return total;
  }

  const Csr& csr_;
  const Indices ids_;
  const M measure_;
};

template <class M>
class SparseRows final : public Rows<double> {
 public:
  SparseRows(Csr csr, M measure) : csr(csr), measure_(measure) {}

  Index size() const override { return csr.features.size(); }

  Workload workload() const override {
    const double entries = double(csr.features.items.size()) / std::max<Index>(size(), 1);
    if (M::overlap) return {4, 1024, 16 + 2 * entries * M::cost};
    return {4, 256, 16 + 100 * entries};
  }

  bool comparable(const Rows<double>& other) const override {
    return dynamic_cast<const SparseRows*>(&other) != nullptr;
  }

  std::unique_ptr<Panel<double>> pack(Indices ids) const override {
    using Packed = std::conditional_t<M::overlap, InvertedPanel<M>, MergingPanel<M>>;
    return std::make_unique<Packed>(csr, ids, measure_);
  }

  const Csr csr;

 private:
  const M measure_;
};

}  // namespace

RowsPointer<double> sparse_rows(Ragged<const Index> features, std::span<const double> values,
                                Measure measure, double p) {
  const Csr csr{features, {features.offsets, values}};
  return measures::visit(measure, p, [&]<class M>(M chosen) -> RowsPointer<double> {
    return std::make_unique<SparseRows<M>>(csr, chosen);
  });
}

}  // namespace kinlearn

#include "rows/strings.hpp"

#include <array>
#include <numeric>
#include <vector>

#include "simd/simd.hpp"
#include "threads.hpp"

namespace kinlearn {
namespace {

using Vector = Vec<double>;
using String = std::span<const std::uint32_t>;

// One value for each string of a group. Four independent vectors hide the latency of a recurrence.
constexpr int kVectors = 4;
constexpr Index kGroupSize = kVectors * kLanes<double>;
using Lanes = std::array<Vector, kVectors>;

// Strings side by side: entry `j` holds character `j` of each, and -1, which matches nothing, once
// a string has ended.
using Group = std::vector<Lanes>;

// `value` in the lanes where `mask` is true, and 0 in the others.
inline Vector where(Mask<double> mask, Vector value) { return mask ? value : Vector{}; }

// Weights decay towards zero, and many x86 processors take a hundred cycles over a subnormal one.
class FlushSubnormals {
#if defined(__x86_64__)
 public:
  FlushSubnormals() { _mm_setcsr(saved_ | _MM_FLUSH_ZERO_ON); }
  ~FlushSubnormals() { _mm_setcsr(saved_); }

 private:
  const unsigned saved_ = _mm_getcsr();
#endif
};

// Let M_l(i, j) weigh the common subsequences of length l that end at a[i] and b[j], and S_l(i, j)
// those that end there or before, decayed by the distance to (i, j). With S_0 = 1,
//
//   M_l(i, j) = [a[i] = b[j]] S_{l-1}(i - 1, j - 1)
//   R_l(i, j) = decay R_l(i, j - 1) + M_l(i, j)
//   S_l(i, j) = decay S_l(i - 1, j) + R_l(i, j)
//
// and the value is the sum of M_length. Only the latest i of each S_l is kept.
struct Subsequence {
  Index length;
  double decay;

  double cost(double characters) const { return 6 * length * characters * characters; }
  bool operator==(const Subsequence&) const = default;

  Lanes operator()(String a, const Group& b, std::vector<Lanes>& scratch) const {
    const Index width = std::ssize(b) + 1;
    if (std::ssize(a) < length || width <= length) return {};
    scratch.assign(length * width, Lanes{});
    Lanes one;
    one.fill(broadcast(1.0));
    std::fill_n(scratch.begin(), width, one);
    const auto sums = [&](Index l) { return scratch.data() + l * width; };  // S_l, from j = -1

    Lanes total{};
    const Index stretch = 1 + kStepsPerCheckpoint / (length * width);
    for (Index first = 0; first < std::ssize(a); first += stretch) {
      if (first > 0) checkpoint();
      [[maybe_unused]] const FlushSubnormals flush;
      for (const std::uint32_t code : slice(a, first, stretch)) {
        const Vector character = broadcast<double>(code);
        add_matches(character, b, sums(length - 1), total);
        for (Index l = length - 1; l > 0; --l) advance(character, b, sums(l - 1), sums(l));
      }
    }
    return total;
  }

 private:
  static constexpr Index kStepsPerCheckpoint = 50'000;

  static void add_matches(Vector character, const Group& b, const Lanes* shorter, Lanes& total) {
    for (const Lanes& characters : b) {
      for (int v = 0; v < kVectors; ++v)
        total[v] += where(characters[v] == character, (*shorter)[v]);
      ++shorter;
    }
  }

  void advance(Vector character, std::span<const Lanes> b, const Lanes* shorter,
               Lanes* sums) const {
    const Vector factor = broadcast(decay);
    Lanes running{};
    for (Index j = 0; j < std::ssize(b); ++j) {
      for (int v = 0; v < kVectors; ++v) {
        running[v] = multiply_add(factor, running[v], where(b[j][v] == character, shorter[j][v]));
        sums[j + 1][v] = multiply_add(factor, sums[j + 1][v], running[v]);
      }
    }
  }
};

// A run of r matches, capped at the degree, ends one k-mer of each length up to r, and their
// weights add up to r (2 degree + 1 - r). Every sum is a whole number, so it is exact.
struct WeightedDegree {
  Index degree;

  double cost(double characters) const { return 8 * characters; }
  bool operator==(const WeightedDegree&) const = default;

  Lanes operator()(String a, const Group& b, std::vector<Lanes>&) const {
    const Vector cap = broadcast<double>(degree), top = 2 * cap + 1;
    Lanes run{}, total{};
    for (std::size_t j = 0; j < std::min(a.size(), b.size()); ++j) {
      const Vector character = broadcast<double>(a[j]);
      for (int v = 0; v < kVectors; ++v) {
        run[v] = where(b[j][v] == character, min(run[v] + 1, cap));
        total[v] = multiply_add(run[v], top - run[v], total[v]);
      }
    }
    return total;
  }
};

template <class Formula>
class StringRows final : public Rows<double> {
 public:
  StringRows(const Strings& strings, Formula formula) : strings_(strings), formula_(formula) {}

  Index size() const override { return strings_.characters.size(); }

  Workload workload() const override {
    const double characters =
        1 + double(strings_.characters.items.size()) / std::max<Index>(size(), 1);
    return {.strip_rows = 8, .panel_columns = 256, .cost = formula_.cost(characters)};
  }

  bool comparable(const Rows<double>& other) const override {
    const auto* strings = dynamic_cast<const StringRows*>(&other);
    return strings && strings->formula_ == formula_;
  }

  std::unique_ptr<Panel<double>> pack(Indices ids) const override {
    return std::make_unique<StringPanel>(*this, ids);
  }

 private:
  String string(Index id) const { return strings_.characters[id]; }

  class StringPanel final : public Panel<double> {
   public:
    StringPanel(const StringRows& rows, Indices ids) : columns_(ids.size()) {
      // A group takes as long as its longest string, so strings of like length go together.
      std::iota(columns_.begin(), columns_.end(), 0);
      std::ranges::sort(columns_, {}, [&](Index c) { return rows.string(ids[c]).size(); });
      Lanes ended;
      ended.fill(broadcast(-1.0));
      groups_.resize(divide_up(ids.size(), kGroupSize));
      for (Index place = 0; place < std::ssize(ids); ++place) {
        const Index id = ids[columns_[place]];
        const String string = rows.string(id);
        Group& group = groups_[place / kGroupSize];
        group.resize(string.size(), ended);
        for (Index j = 0; j < std::ssize(string); ++j) {
          group[j][vector_of(place)][lane_of(place)] = string[j];
        }
        scales_.push_back(rows.strings_.scales[id]);
      }
    }

    void compare(const Rows<double>& other, Indices ids, double* strip) override {
      const auto& rows = static_cast<const StringRows&>(other);
      const Index count = std::ssize(columns_), stride = strip_stride<double>(count);
      for (const Index id : ids) {
        for (Index first = 0; first < count; first += kGroupSize) {
          const Lanes sums = rows.formula_(rows.string(id), groups_[first / kGroupSize], scratch_);
          for (Index place = first; place < std::min(first + kGroupSize, count); ++place) {
            const double scale = rows.strings_.scales[id] * scales_[place];
            strip[columns_[place]] = sums[vector_of(place)][lane_of(place)] * scale;
          }
        }
        std::fill(strip + count, strip + stride, 0.0);
        strip += stride;
      }
    }

   private:
    static Index vector_of(Index place) { return place / kLanes<double> % kVectors; }
    static Index lane_of(Index place) { return place % kLanes<double>; }

    std::vector<Index> columns_;  // by place in the groups
    std::vector<double> scales_;  // likewise
    std::vector<Group> groups_;
    std::vector<Lanes> scratch_;
  };

  const Strings strings_;
  const Formula formula_;
};

}  // namespace

RowsPointer<double> subsequence_rows(const Strings& strings, Index length, double decay) {
  return std::make_unique<StringRows<Subsequence>>(strings, Subsequence{length, decay});
}

RowsPointer<double> weighted_degree_rows(const Strings& strings, Index degree) {
  return std::make_unique<StringRows<WeightedDegree>>(strings, WeightedDegree{degree});
}

}  // namespace kinlearn

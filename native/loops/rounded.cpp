#include "loops/rounded.hpp"

#include <array>
#include <cmath>
#include <vector>

#include "loops/engine.hpp"
#include "loops/simd.hpp"

namespace kinlearn {
namespace {

// Two features of one row, or their products with another row's, summed.
using Pair = std::int32_t;
using Pairs = Vec<Pair>;

constexpr Index kWidth = kLanes<Pair>, kBand = kStripPadding<float>, kVectors = kBand / kWidth;
constexpr Index kTileRows = std::min<Index>(12, kRegisters * 3 / 4 / kVectors);

inline Pairs multiply_pairs(Pairs a, Pairs b) {
#if defined(__AVX512BW__)
  return Pairs(_mm512_madd_epi16(__m512i(a), __m512i(b)));
#elif defined(__AVX2__)
  return Pairs(_mm256_madd_epi16(__m256i(a), __m256i(b)));
#elif defined(__x86_64__)
  return Pairs(_mm_madd_epi16(__m128i(a), __m128i(b)));
#else
  return (a >> 16) * (b >> 16) + (a << 16 >> 16) * (b << 16 >> 16);
#endif
}

class RoundedRows final : public Rows<float> {
 public:
  explicit RoundedRows(Matrix<const float> values)
      : width(divide_up(values.columns, 2)), units(values.rows), pairs_(values.rows * width) {
    std::vector<std::int16_t> rounded(2 * width);
    for (Index r = 0; r < values.rows; ++r) {
      units[r] = round_row({values[r], std::size_t(values.columns)}, rounded);
      std::memcpy(&pairs_[r * width], rounded.data(), width * sizeof(Pair));
    }
  }

  Index size() const override { return std::ssize(units); }

  Workload workload() const override {
    const Index fit = kPanelBytes / sizeof(Pair) / width;
    return {kDenseStripRows, round_up(std::clamp<Index>(fit, 1, 256), kBand), double(width)};
  }

  bool comparable(const Rows<float>& other) const override {
    const auto* twin = dynamic_cast<const RoundedRows*>(&other);
    return twin && twin->width == width;
  }

  std::unique_ptr<Panel<float>> pack(Indices ids) const override;

  const Pair* operator[](Index row) const { return &pairs_[row * width]; }

  const Index width;
  std::vector<float> units;  // what 1 stands for in each row

 private:
  // Returns the row's unit. One too short or too long for floats becomes a row of zeros.
  static float round_row(std::span<const float> row, std::span<std::int16_t> rounded) {
    double squares = 0;
    for (double value : row) squares += value * value;
    if (!(1e-60 < squares && squares < 1e60)) return std::ranges::fill(rounded, 0), 0;
    const float unit = std::sqrt(squares) / kRoundedLength;
    const double zoom = 1.0 / unit;
    // A cast rounds down only what is positive.
    std::ranges::transform(row, rounded.begin(),
                           [=](double value) { return Pair(value * zoom + 32'768.5) - 32'768; });
    return unit;
  }

  const Buffer<Pair> pairs_;
};

// Columns are packed in bands; within a band, pair by pair.
class RoundedPanel final : public Panel<float> {
 public:
  RoundedPanel(const RoundedRows& rows, Indices ids)
      : width_(rows.width),
        stride_(strip_stride<float>(ids.size())),
        packed_(stride_ * width_),
        units_(stride_) {
    for (Index c = 0; c < stride_; ++c) {
      const Index id = ids[std::min(c, std::ssize(ids) - 1)];
      Pair* const column = &packed_[c / kBand * kBand * width_ + c % kBand];
      for (Index k = 0; k < width_; ++k) column[k * kBand] = rows[id][k];
      units_[c] = rows.units[id];
    }
  }

  void compare(const Rows<float>& rows, Indices ids, float* strip) override {
    for (Index r = 0; r < std::ssize(ids); r += kTileRows) {
      cross(static_cast<const RoundedRows&>(rows), slice(ids, r, kTileRows), strip + r * stride_);
    }
  }

 private:
  void cross(const RoundedRows& rows, Indices ids, float* strip) const {
    const Index count = std::ssize(ids);
    std::array<const Pair*, kTileRows> pairs;
    for (Index r = 0; r < kTileRows; ++r) pairs[r] = rows[ids[std::min(r, count - 1)]];
    for (Index c = 0; c < stride_; c += kBand) {
      Pairs totals[kTileRows][kVectors];
      tile(pairs, &packed_[c * width_], totals);
      for (Index r = 0; r < count; ++r) {
        for (Index v = 0; v < kVectors; ++v) {
          const Index at = c + v * kWidth;
          const Vec<float> products = __builtin_convertvector(totals[r][v], Vec<float>);
          store(strip + r * stride_ + at, products * load(&units_[at]) * rows.units[ids[r]]);
        }
      }
    }
  }

  [[gnu::noinline]] void tile(const std::array<const Pair*, kTileRows>& rows, const Pair* band,
                              Pairs (&out)[kTileRows][kVectors]) const {
    Pairs totals[kTileRows][kVectors] = {};
    Index k = 0;
    do {
#pragma GCC unroll 12
      for (Index r = 0; r < kTileRows; ++r) {
#pragma GCC unroll 4
        for (Index v = 0; v < kVectors; ++v) {
          totals[r][v] += multiply_pairs(broadcast(rows[r][k]), load(band + v * kWidth));
        }
      }
      band += kBand;
    } while (++k < width_);
#pragma GCC unroll 12
    for (Index r = 0; r < kTileRows; ++r) {
#pragma GCC unroll 4
      for (Index v = 0; v < kVectors; ++v) out[r][v] = totals[r][v];
    }
  }

  const Index width_, stride_;
  const Buffer<Pair> packed_;
  std::vector<float> units_;
};

std::unique_ptr<Panel<float>> RoundedRows::pack(Indices ids) const {
  return std::make_unique<RoundedPanel>(*this, ids);
}

}  // namespace

RowsPointer<float> rounded_rows(Matrix<const float> values) {
  return std::make_unique<RoundedRows>(values);
}

}  // namespace kinlearn

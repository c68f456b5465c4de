// Dot products of rows that are mostly zeros, though narrow enough to be held dense: one-hot
// tables, counts, ink on a page. The panel is dense, and a streamed row skips its zeros.
#include <vector>

#include "rows/engine.hpp"
#include "simd/simd.hpp"
#include "tally.hpp"

namespace kinlearn {
namespace {

// Enough independent totals to hide the latency of a multiply-add.
constexpr int kBandVectors = 8;

template <class T>
class SkippingRows final : public Rows<T> {
  static constexpr Index kBand = kBandVectors * kLanes<T>;

  struct Entry {
    Index feature;
    T value;
  };

 public:
  explicit SkippingRows(const Source& source) : width_(source.columns()), offsets_(1, 0) {
    std::vector<Entry> row(width_ + 1);
    std::vector<double> values(width_);
    for (Index r = 0; r < source.rows; ++r) {
      source.read(r, values.data(), r);
      auto end = row.begin();
      for (Index k = 0; k < width_; ++k) {
        *end = {k, static_cast<T>(values[k])};
        end += values[k] != 0;
      }
      entries_.insert(entries_.end(), row.begin(), end);
      offsets_.push_back(entries_.size());
    }
  }

  Index size() const override { return offsets_.size() - 1; }

  Workload workload() const override {
    const Index columns = std::clamp<Index>(kPanelBytes / sizeof(T) / (width_ + 1), 1, 256);
    return {kDenseStripRows, round_up(columns, kBand), 8 + 2.0 * entries_.size() / offsets_.size()};
  }

  bool comparable(const Rows<T>& other) const override {
    const auto* twin = dynamic_cast<const SkippingRows*>(&other);
    return twin && twin->width_ == width_;
  }

  std::unique_ptr<Panel<T>> pack(Indices ids) const override {
    return std::make_unique<Packed>(*this, ids);
  }

 private:
  std::span<const Entry> operator[](Index row) const {
    return Ragged<const Entry>{offsets_, entries_}[row];
  }

  class Packed final : public Panel<T> {
   public:
    Packed(const SkippingRows& rows, Indices ids)
        : width_(rows.width_),
          columns_(ids.size()),
          stride_(strip_stride<T>(ids.size())),
          packed_(round_up(stride_, kBand) * width_) {
      std::fill_n(packed_.data(), round_up(stride_, kBand) * width_, T{});
      for (Index c = 0; c < std::ssize(ids); ++c) {
        T* const column = &packed_[c / kBand * kBand * width_ + c % kBand];
        for (const auto [feature, value] : rows[ids[c]]) column[feature * kBand] = value;
      }
    }

    ~Packed() override {
      tally.add(sizeof(T) == 4 ? Arithmetic::float32 : Arithmetic::float64, n_compared_ * columns_);
    }

    void compare(const Rows<T>& other, Indices ids, T* strip) override {
      n_compared_ += ids.size();
      const auto& rows = static_cast<const SkippingRows&>(other);
      for (Index c = 0; c < stride_; c += kBand) {
        for (Index r = 0; r < std::ssize(ids); ++r) {
          tile(rows[ids[r]], &packed_[c * width_], stride_ - c, strip + r * stride_ + c);
        }
      }
    }

   private:
    static void tile(std::span<const Entry> row, const T* band, Index room, T* out) {
      Vec<T> totals[kBandVectors] = {};
      for (const auto [feature, value] : row) {
        const T* const columns = band + feature * kBand;
#pragma GCC unroll 8
        for (int v = 0; v < kBandVectors; ++v) {
          totals[v] = multiply_add(broadcast(value), load(columns + v * kLanes<T>), totals[v]);
        }
      }
#pragma GCC unroll 8
      for (int v = 0; v < kBandVectors; ++v) {
        if (v * kLanes<T> < room) store(out + v * kLanes<T>, totals[v]);
      }
    }

    const Index width_, columns_, stride_;
    const Buffer<T> packed_;
    Index n_compared_ = 0;
  };

  const Index width_;
  std::vector<Index> offsets_;
  std::vector<Entry> entries_;
};

}  // namespace

template <class T>
RowsPointer<T> skipping_rows(const Source& source) {
  return std::make_unique<SkippingRows<T>>(source);
}

template RowsPointer<float> skipping_rows(const Source&);
template RowsPointer<double> skipping_rows(const Source&);

}  // namespace kinlearn

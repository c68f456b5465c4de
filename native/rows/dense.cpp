// Dense rows: the register tile, and the packing that feeds it.
#include <array>
#include <utility>

#include "rows/words.hpp"

namespace kinlearn {
namespace {

// A tile's totals fill three quarters of the registers. The rest hold its operands.
constexpr int kTileRows = 6;
constexpr int kTileVectors = kRegisters / 8;

constexpr Index kMaxPanelColumns = 256;

// Swaps the two off-diagonal blocks in every square of 2 x 2 blocks that `a` and `b` cross.
template <int Block, class V, int... I>
inline void swap_blocks(V& a, V& b, std::integer_sequence<int, I...>) {
  constexpr int lanes = sizeof...(I);
  const V upper = __builtin_shufflevector(a, b, (I & Block ? lanes + I - Block : I)...);
  b = __builtin_shufflevector(a, b, (I & Block ? lanes + I : I + Block)...);
  a = upper;
}

template <class T, int Block = kLanes<T> / 2>
inline void transpose(Vec<T> (&square)[kLanes<T>]) {
#pragma GCC unroll 16
  for (int i = 0; i < kLanes<T>; ++i) {
    if (i & Block) continue;
    swap_blocks<Block>(square[i], square[i + Block], std::make_integer_sequence<int, kLanes<T>>{});
  }
  if constexpr (Block > 1) transpose<T, Block / 2>(square);
}

template <class T, class M>
class DenseRows;

// Columns are packed in bands of one cache line's width; within a band, feature by feature.
template <class T, class M>
class DensePanel final : public Panel<T> {
  static constexpr Index kBand = kStripPadding<T>, kWidth = kLanes<T>;

 public:
  DensePanel(Matrix<const T> values, Indices ids, M measure)
      : features_(values.columns),
        stride_(strip_stride<T>(ids.size())),
        packed_(stride_ * features_),
        measure_(measure) {
    for (Index c = 0; c < stride_; c += kWidth) {
      pack(pointers<kWidth>(values, ids, c), pointers<kWidth>(values, ids, c + kWidth), column(c));
    }
  }

  void compare(const Rows<T>& rows, Indices ids, T* strip) override {
    const Matrix<const T> values = static_cast<const DenseRows<T, M>&>(rows).values;
    const Index count = std::ssize(ids);
    if (count == 1) return cross<1>({values[ids[0]]}, 1, strip);
    for (Index r = 0; r < count; r += kTileRows) {
      cross<kTileRows>(pointers<kTileRows>(values, ids, r), count - r, strip + r * stride_);
    }
  }

 private:
  template <int Count>
  using Pointers = std::array<const T*, Count>;

  // Past the end the last row repeats, so that edges need no loop of their own.
  template <int Count>
  static Pointers<Count> pointers(Matrix<const T> values, Indices ids, Index first) {
    Pointers<Count> rows;
    for (Index i = 0; i < Count; ++i)
      rows[i] = values[ids[std::min(first + i, std::ssize(ids) - 1)]];
    return rows;
  }

  // The first feature of column `c`. Each further feature is one band's width later.
  T* column(Index c) const { return packed_.data() + c / kBand * kBand * features_ + c % kBand; }

  void pack(const Pointers<kWidth>& rows, const Pointers<kWidth>& coming, T* to) const {
    if (features_ < kWidth) {
      for (Index k = 0; k < features_; ++k) {
        for (int i = 0; i < kWidth; ++i) to[k * kBand + i] = rows[i][k];
      }
      return;
    }
    for (Index next = 0; next < features_; next += kWidth) {
      const Index k = std::min(next, features_ - kWidth);
      Vec<T> square[kWidth];
#pragma GCC unroll 16
      for (int i = 0; i < kWidth; ++i) square[i] = load(rows[i] + k);
#pragma GCC unroll 16
      for (int i = 0; i < kWidth; ++i) __builtin_prefetch(coming[i] + k, 0, 2);
      transpose<T>(square);
#pragma GCC unroll 16
      for (int i = 0; i < kWidth; ++i) store(to + (k + i) * kBand, square[i]);
    }
  }

  // Compares a few rows, of which `count` are real, with the whole panel.
  template <int Height>
  void cross(const Pointers<Height>& rows, Index count, T* strip) const {
    Index c = 0;
    for (; c + kTileVectors * kWidth <= stride_; c += kTileVectors * kWidth) {
      tile<Height, kTileVectors>(rows, count, column(c), strip + c);
    }
    if constexpr (kTileVectors * kWidth > kBand) {
      for (; c < stride_; c += kWidth) tile<Height, 1>(rows, count, column(c), strip + c);
    }
  }

  template <int Height, int Vectors>
  void tile(const Pointers<Height>& rows, Index count, const T* packed, T* out) const {
    constexpr int per_band = kBand / kWidth;
    Index first = 0;
    do {
      Vec<T> totals[Height][Vectors] = {};
      const Index last = std::min(first + kFeatureRun, features_);
#pragma GCC unroll 2
      for (Index k = first; k < last; ++k) {
        Vec<T> columns[Vectors];
#pragma GCC unroll 4
        for (int v = 0; v < Vectors; ++v) {
          columns[v] =
              load(packed + (v / per_band * features_ + k) * kBand + v % per_band * kWidth);
        }
#pragma GCC unroll 6
        for (int r = 0; r < Height; ++r) {
          const Vec<T> feature = broadcast(rows[r][k]);
#pragma GCC unroll 4
          for (int v = 0; v < Vectors; ++v) {
            totals[r][v] = measure_.add(totals[r][v], feature, columns[v]);
          }
        }
      }
#pragma GCC unroll 6
      for (int r = 0; r < Height; ++r) {
#pragma GCC unroll 4
        for (int v = 0; v < Vectors; ++v) {
          if (r >= count) continue;
          T* const to = out + r * stride_ + v * kWidth;
          store(to, first ? M::merge(load(to), totals[r][v]) : totals[r][v]);
        }
      }
      first = last;
    } while (first < features_);
  }

  const Index features_, stride_;
  const Buffer<T> packed_;
  const M measure_;
};

template <class T, class M>
class DenseRows final : public Rows<T> {
 public:
  DenseRows(Matrix<const T> values, M measure) : values(values), measure_(measure) {}

  Index size() const override { return values.rows; }

  Workload workload() const override {
    const Index fit = kPanelBytes / sizeof(T) / std::max<Index>(values.columns, 1);
    const Index columns = std::clamp<Index>(fit, 1, kMaxPanelColumns * 4 / sizeof(T));
    const Index step = std::max(kStripPadding<T>, kTileVectors * kLanes<T>);
    return {kDenseStripRows, round_up(columns, step), values.columns * M::cost};
  }

  bool comparable(const Rows<T>& other) const override {
    const auto* twin = dynamic_cast<const DenseRows*>(&other);
    return twin && twin->values.columns == values.columns;
  }

  std::unique_ptr<Panel<T>> pack(Indices ids) const override {
    return std::make_unique<DensePanel<T, M>>(values, ids, measure_);
  }

  const Matrix<const T> values;

 private:
  const M measure_;
};

}  // namespace

template <class T>
RowsPointer<T> dense_rows(Matrix<const T> values, Measure measure, double p) {
  return measures::visit(measure, p, [&]<class M>(M chosen) -> RowsPointer<T> {
    return std::make_unique<DenseRows<T, M>>(values, chosen);
  });
}

template <class Dot>
RowsPointer<Word> word_rows(Matrix<const Word> words) {
  return std::make_unique<DenseRows<Word, Dot>>(words, Dot{});
}

template RowsPointer<Word> word_rows<ShortDot>(Matrix<const Word>);
template RowsPointer<Word> word_rows<ByteDot>(Matrix<const Word>);
template RowsPointer<float> dense_rows(Matrix<const float>, Measure, double);
template RowsPointer<double> dense_rows(Matrix<const double>, Measure, double);

}  // namespace kinlearn

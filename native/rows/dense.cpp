// Dense rows: the register tile, and the packing that feeds it.
#include <array>
#include <utility>

#include "rows/lone.hpp"
#include "rows/words.hpp"
#include "simd/transpose.hpp"
#include "tally.hpp"

namespace kinlearn {
namespace {

// A tile's totals fill three quarters of the registers. The rest hold its operands.
constexpr int kTileRows = 6;
constexpr int kTileVectors = kRegisters / 8;

// Processors with the widest vectors also have the largest caches.
constexpr Index kCacheScale = kVectorBytes == 64 ? 2 : 1;
constexpr Index kMaxPanelColumns = 256;

// Where the rows are: in a matrix of their own type, or in a source that must be widened.
template <class T>
struct Storage {
  Matrix<const T> values;
  Source source = {};

  bool is_direct() const { return source.rows == 0; }
};

template <class T, class M>
constexpr Arithmetic arithmetic_of() {
  if constexpr (std::is_same_v<T, Word>) {
    return sizeof(typename M::Integer) == 1 ? Arithmetic::int8 : Arithmetic::int16;
  }
  return sizeof(T) == 4 ? Arithmetic::float32 : Arithmetic::float64;
}

template <class T, class M>
class DenseRows;

// Columns are packed in bands of one cache line's width; within a band, feature by feature.
template <class T, class M>
class DensePanel final : public Panel<T> {
  static constexpr Index kBand = kStripPadding<T>, kWidth = kLanes<T>;

 public:
  DensePanel(const Storage<T>& storage, Indices ids, M measure)
      : features_(storage.values.columns),
        columns_(ids.size()),
        stride_(strip_stride<T>(ids.size())),
        is_lone_(std::is_floating_point_v<T> && ids.size() == 1),
        packed_((is_lone_ ? 1 : stride_) * features_),
        measure_(measure) {
    if (is_lone_) {
      std::copy_n(pointers<1>(storage, ids, 0)[0], features_, packed_.data());
      return;
    }
    for (Index c = 0; c < stride_; c += kWidth) {
      const Pointers<kWidth> rows = pointers<kWidth>(storage, ids, c);
      pack(rows, storage.is_direct() ? pointers<kWidth>(storage, ids, c + kWidth) : rows,
           column(c));
    }
  }

  ~DensePanel() override { tally.add(arithmetic_of<T, M>(), n_compared_ * columns_); }

  void compare(const Rows<T>& rows, Indices ids, T* strip) override {
    const Storage<T>& storage = static_cast<const DenseRows<T, M>&>(rows).storage;
    const Index count = std::ssize(ids);
    n_compared_ += count;
    if constexpr (std::is_floating_point_v<T>) {
      if (is_lone_) return cross_lone(storage, ids, strip);
    }
    if (count == 1) return cross<1, 1>(pointers<1>(storage, ids, 0), 1, strip);
    for (Index r = 0; r < count; r += kDenseStripRows) {
      cross<kDenseStripRows, kTileRows>(pointers<kDenseStripRows>(storage, ids, r), count - r,
                                        strip + r * stride_);
    }
  }

 private:
  template <int Count>
  using Pointers = std::array<const T*, Count>;

  // Past the end the last row repeats, so that edges need no loop of their own.
  template <int Count>
  Pointers<Count> pointers(const Storage<T>& storage, Indices ids, Index first) {
    const auto id = [&](Index i) { return ids[std::min(first + i, std::ssize(ids) - 1)]; };
    Pointers<Count> rows;
    if constexpr (std::is_same_v<T, double>) {
      if (!storage.is_direct()) {
        if (n_widened_ < Count) widened_ = Buffer<T>((n_widened_ = Count) * features_);
        for (Index i = 0; i < Count; ++i) {
          const bool repeats = i > 0 && id(i) == id(i - 1);
          if (!repeats) storage.source.read(id(i), &widened_[i * features_], id(i + Count));
          rows[i] = repeats ? rows[i - 1] : &widened_[i * features_];
        }
        return rows;
      }
    }
    for (Index i = 0; i < Count; ++i) rows[i] = storage.values[id(i)];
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

  // Compares a few rows, of which `count` are real, with the whole panel. All of them meet a run
  // of a band while it is in the first-level cache.
  template <int Count, int Height>
  void cross(const Pointers<Count>& rows, Index count, T* strip) const {
    // The rows lie anywhere in memory. Asked for together, their lines arrive together.
    for (Index k = 0; k < features_; k += kBand) {
      for (const T* row : rows) __builtin_prefetch(row + k, 0, 2);
    }
    const auto tiles = [&]<int Vectors>(Index c) {
      Index first = 0;
      do {
        for (Index r = 0; r < std::min<Index>(Count, count); r += Height) {
          add_run<Height, Vectors>(&rows[r], count - r, column(c), first, strip + r * stride_ + c);
        }
      } while ((first += kFeatureRun) < features_);
    };
    Index c = 0;
    for (; c + kTileVectors * kWidth <= stride_; c += kTileVectors * kWidth) {
      tiles.template operator()<kTileVectors>(c);
    }
    if constexpr (kTileVectors * kWidth > kBand) {
      if (c + 2 * kWidth <= stride_) tiles.template operator()<2>(c), c += 2 * kWidth;
      if (c < stride_) tiles.template operator()<1>(c);
    }
  }

  void cross_lone(const Storage<T>& storage, Indices ids, T* strip) const {
    const Source& source = storage.source;
    const Index columns = storage.is_direct() ? features_ : source.stored_columns;
    const auto cross_with = [&]<class S>(const S* values) {
      const Matrix<const S> rows{values, storage.values.rows, columns};
      LoneCrossing(packed_.data(), rows, source.scales, measure_)(ids, strip);
    };
    source.narrow ? cross_with(source.narrow) : cross_with(storage.values.data);
  }

  // Inlined or unrolled, this loop runs out of registers under GCC, and takes half as long again.
  template <int Height, int Vectors>
  [[gnu::noinline]] void add_run(const T* const* rows, Index count, const T* packed, Index first,
                                 T* out) const {
    constexpr int per_band = kBand / kWidth;
    Vec<T> totals[Height][Vectors] = {};
    const Index last = std::min(first + kFeatureRun, features_);
    const auto column_at = [&](Index k, int v) {
      return load(packed + (v / per_band * features_ + k) * kBand + v % per_band * kWidth);
    };
    // Clang looks up `add_pair` even in a discarded branch, unless the measure is a parameter.
    const auto add = [&]<bool IsPair>(const auto& measure, Index k) __attribute__((always_inline)) {
      Vec<T> columns[Vectors], next[Vectors];
#pragma GCC unroll 4
      for (int v = 0; v < Vectors; ++v) {
        columns[v] = column_at(k, v);
        if constexpr (IsPair) next[v] = column_at(k + 1, v);
      }
#pragma GCC unroll 6
      for (int r = 0; r < Height; ++r) {
        const Vec<T> feature = broadcast(rows[r][k]);
#pragma GCC unroll 4
        for (int v = 0; v < Vectors; ++v) {
          Vec<T>& total = totals[r][v];
          if constexpr (IsPair) {
            const Vec<T> second = broadcast(rows[r][k + 1]);
            total = measure.add_pair(total, feature, second, columns[v], next[v]);
          } else {
            total = measure.add(total, feature, columns[v]);
          }
        }
      }
    };
    Index k = first;
    if constexpr (measures::is_paired<M>) {
#pragma GCC unroll 1
      for (; k + 3 <= last; k += 3) {
        add.template operator()<true>(measure_, k);
        add.template operator()<false>(measure_, k + 2);
      }
    }
#pragma GCC unroll 1
    for (; k < last; ++k) add.template operator()<false>(measure_, k);
    const Index stride = stride_;
#pragma GCC unroll 6
    for (int r = 0; r < Height; ++r) {
#pragma GCC unroll 4
      for (int v = 0; v < Vectors; ++v) {
        if (r >= count) continue;
        T* const to = out + r * stride + v * kWidth;
        store(to, first ? M::merge(load(to), totals[r][v]) : totals[r][v]);
      }
    }
  }

  const Index features_, columns_, stride_;
  const bool is_lone_;
  const Buffer<T> packed_;
  const M measure_;
  Buffer<T> widened_;
  Index n_widened_ = 0, n_compared_ = 0;
};

template <class T, class M>
class DenseRows final : public Rows<T> {
 public:
  DenseRows(const Storage<T>& storage, M measure) : storage(storage), measure_(measure) {}

  Index size() const override { return storage.values.rows; }

  Workload workload() const override {
    const Index row_bytes = sizeof(T) * std::max<Index>(storage.values.columns, 1);
    const Index most = std::min<Index>(kMaxPanelColumns, kCacheScale * 1024 / sizeof(T));
    const Index columns = std::clamp<Index>(kCacheScale * kPanelBytes / row_bytes, 1, most);
    const Index step = std::max(kStripPadding<T>, kTileVectors * kLanes<T>);
    return {kDenseStripRows, round_up(columns, step), storage.values.columns * M::cost};
  }

  bool comparable(const Rows<T>& other) const override {
    const auto* twin = dynamic_cast<const DenseRows*>(&other);
    return twin && twin->storage.values.columns == storage.values.columns;
  }

  std::unique_ptr<Panel<T>> pack(Indices ids) const override {
    return std::make_unique<DensePanel<T, M>>(storage, ids, measure_);
  }

  const Storage<T> storage;

 private:
  const M measure_;
};

template <class T>
RowsPointer<T> measured(const Storage<T>& storage, Measure measure, double p) {
  const auto make = [&]<class M>(M chosen) -> RowsPointer<T> {
    return std::make_unique<DenseRows<T, M>>(storage, chosen);
  };
  return measure == Measure::paired_dot ? make(measures::PairedDot{})
                                        : measures::visit(measure, p, make);
}

}  // namespace

RowsPointer<double> dense_rows(const Source& source, Measure measure, double p) {
  const Matrix<const double> values{source.wide, source.rows, source.columns()};
  return measured<double>({values, source.is_plain() ? Source{} : source}, measure, p);
}

RowsPointer<float> dense_rows(Matrix<const float> values, Measure measure, double p) {
  return measured<float>({values}, measure, p);
}

template <class Dot>
RowsPointer<Word> word_rows(Matrix<const Word> words) {
  return std::make_unique<DenseRows<Word, Dot>>(Storage<Word>{words}, Dot{});
}

template RowsPointer<Word> word_rows<ShortDot>(Matrix<const Word>);
template RowsPointer<Word> word_rows<ByteDot>(Matrix<const Word>);
template RowsPointer<Word> word_rows<ByteOverlap>(Matrix<const Word>);

}  // namespace kinlearn

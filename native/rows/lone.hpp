// One dense row against many. It would fill one lane of a tile, so the many take the lanes. The
// sums run in the tile's order, and so give its values.
#pragma once

#include <array>

#include "rows/measures.hpp"
#include "simd/transpose.hpp"

namespace kinlearn {

// Rows are stored as `S` and compared as `T`. `scales` is as in a `Source`.
template <class T, class S, class M>
class LoneCrossing {
  static constexpr Index kWidth = kLanes<T>, kVectors = divide_up(kDenseStripRows, kWidth);
  static constexpr Index kHeight = kVectors * kWidth;
  using Group = std::array<const S*, kHeight>;

 public:
  LoneCrossing(const T* lone, Matrix<const S> rows, const double* scales, M measure)
      : lone_(lone), rows_(rows), scales_(scales), measure_(measure) {}

  // Fills a strip of one column.
  void operator()(Indices ids, T* strip) const {
    // Past the end the last row repeats, so that edges need no loop of their own.
    const auto id = [&](Index i) { return ids[std::min(i, std::ssize(ids) - 1)]; };
    const auto group_at = [&](Index top) {
      Group group;
      for (Index i = 0; i < kHeight; ++i) group[i] = rows_[id(top + i)];
      return group;
    };
    T scales[kHeight], values[kHeight];
    std::ranges::fill(scales, 1);
    Group coming = ids.empty() ? Group{} : group_at(0);
    for (Index top = 0; top < std::ssize(ids); top += kHeight) {
      const Group group = coming;
      if (top + kHeight < std::ssize(ids)) coming = group_at(top + kHeight);
      for (Index i = 0; scales_ && i < kHeight; ++i) scales[i] = scales_[id(top + i)];
      cross(group, coming, scales, values);
      for (Index i = 0; i < std::min(kHeight, std::ssize(ids) - top); ++i) {
        std::fill_n(strip + (top + i) * kStripPadding<T>, kStripPadding<T>, values[i]);
      }
    }
  }

 private:
  void cross(const Group& group, const Group& coming, const T* scales, T* values) const {
    const Index stored = rows_.columns, features = stored + (scales_ != nullptr);
    Index first = 0;
    do {
      Vec<T> run[kVectors] = {}, before[kVectors] = {};
      auto pairs = measures::PairedDot::pairs_in(kFeatureRun);
      const auto add = [&](int v, Index k, Vec<T> feature) __attribute__((always_inline)) {
        if constexpr (measures::is_paired<M>) {
          if (pairs >> (k - first) & 1) return void(before[v] = feature);
          if (pairs << 1 >> (k - first) & 1) {
            const Vec<T> b0 = broadcast(lone_[k - 1]), b1 = broadcast(lone_[k]);
            return void(run[v] = measure_.add_pair(run[v], before[v], feature, b0, b1));
          }
        }
        run[v] = measure_.add(run[v], feature, broadcast(lone_[k]));
      };
      const auto add_square = [&](Index left, Index skipped) __attribute__((always_inline)) {
#pragma GCC unroll 6
        for (int v = 0; v < kVectors; ++v) {
          Vec<T> square[kWidth];
          read_square(&group[v * kWidth], &coming[v * kWidth], left, scales + v * kWidth, square);
#pragma GCC unroll 16
          for (Index i = skipped; i < kWidth; ++i) add(v, left + i, square[i]);
        }
      };
      const Index last = std::min(first + kFeatureRun, stored);
      Index k = first;
      if (measures::is_paired<M> && last == first + kFeatureRun) {
        // Unrolled, a whole run has its pairs at places that the compiler knows.
#pragma GCC unroll 8
        for (Index left = 0; left < kFeatureRun; left += kWidth) add_square(first + left, 0);
        k = last;
      }
      pairs = measures::PairedDot::pairs_in(std::min(kFeatureRun, features - first));
      for (; k + kWidth <= last; k += kWidth) add_square(k, 0);
      // The last square overlaps the one before, if there is one.
      if (0 < k && k < last) add_square(last - kWidth, k + kWidth - last);
#pragma GCC unroll 6
      for (int v = 0; v < kVectors; ++v) {
        for (k = 0; k < stored && stored < kWidth; ++k) {
          Vec<T> feature{};
          for (int i = 0; i < kWidth; ++i) feature[i] = group[v * kWidth + i][k];
          // GCC 12 would compile `if (scales_) feature *= ...` to multiply the first lane alone.
          feature *= load(scales + v * kWidth);
          add(v, k, feature);
        }
        if (scales_ && stored < first + kFeatureRun) {
          const Vec<T> is_blank = load(scales + v * kWidth) == 0 ? broadcast(T(1)) : Vec<T>{};
          add(v, stored, is_blank);
        }
        T* const to = values + v * kWidth;
        store(to, first ? M::merge(load(to), run[v]) : run[v]);
      }
    } while ((first += kFeatureRun) < features);
  }

  // Reads a vector from each of some rows, and gives a vector for each feature.
  [[gnu::always_inline]] void read_square(const S* const* rows, const S* const* coming, Index left,
                                          const T* scales, Vec<T> (&square)[kWidth]) const {
#pragma GCC unroll 16
    for (int i = 0; i < kWidth; ++i) {
      if constexpr (std::is_same_v<S, T>) square[i] = load(rows[i] + left);
      if constexpr (!std::is_same_v<S, T>) square[i] = load_widened(rows[i] + left);
      __builtin_prefetch(coming[i] + left, 0, 2);
    }
    transpose<T>(square);
    if (!scales_) return;
#pragma GCC unroll 16
    for (Vec<T>& feature : square) feature *= load(scales);
  }

  const T* const lone_;
  const Matrix<const S> rows_;
  const double* const scales_;
  const M measure_;
};

}  // namespace kinlearn

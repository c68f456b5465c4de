// The kernel matrix of one block. Most variables never move, so a row is computed when first
// needed.
#pragma once

#include "reduce/reducers.hpp"
#include "reduce/sweep.hpp"

namespace kinlearn {

template <class T>
class BlockMatrix {
 public:
  BlockMatrix(const Rows<T>& rows, Indices ids)
      : rows_(rows),
        ids_(ids),
        stride_(strip_stride<T>(ids.size())),
        values_(ids.size() * stride_),
        slots_(ids.size(), kAbsent) {}

  bool has(Index i) const { return slots_[i] != kAbsent; }
  const T* operator[](Index i) const { return &values_[slots_[i] * stride_]; }

  void compute(Indices wanted) {
    if (!panel_) panel_ = rows_.pack(ids_);
    T* const strip = &values_[used_ * stride_];
    wanted_ids_.clear();
    for (Index i : wanted) {
      slots_[i] = used_++;
      wanted_ids_.push_back(ids_[i]);
    }
    panel_->compare(rows_, wanted_ids_, strip);
    if (wanted.size() > 1) checkpoint();
  }

  void compute_all(bool by_symmetry, int threads) {
    used_ = ids_.size();
    slots_ = count_to(used_);
    const Matrix<T> out{values_.data(), used_, stride_};
    for (Index i = 0; i < used_; ++i) std::fill(out[i] + used_, out[i] + stride_, T{});
    if (by_symmetry) return store_square(rows_, ids_, out, threads);
    store_block(rows_, ids_, rows_, ids_, out, threads);
  }

 private:
  static constexpr Index kAbsent = -1;

  const Rows<T>& rows_;
  const Indices ids_;
  const Index stride_;
  const Buffer<T> values_;
  std::vector<Index> slots_, wanted_ids_;
  Index used_ = 0;
  std::unique_ptr<Panel<T>> panel_;
};

}  // namespace kinlearn

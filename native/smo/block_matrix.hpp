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
        is_in_place_(is_stored_whole(rows, ids)),
        values_(is_in_place_ ? 0 : ids.size() * stride_),
        known_(ids.size()) {
    if (!is_in_place_) return;
    std::ranges::transform(ids, known_.begin(), [&](Index id) { return rows.stored(id).values; });
  }

  // Null until the row is computed.
  const T* operator[](Index i) const { return known_[i]; }

  void compute(Indices wanted) {
    if (!panel_) panel_ = rows_.pack(ids_);
    T* const strip = &values_[used_ * stride_];
    wanted_ids_.clear();
    for (Index i : wanted) {
      known_[i] = &values_[used_++ * stride_];
      wanted_ids_.push_back(ids_[i]);
    }
    panel_->compare(rows_, wanted_ids_, strip);
    if (wanted.size() > 1) checkpoint();
  }

  void compute_all(bool by_symmetry, int threads) {
    if (is_in_place_) return;
    used_ = ids_.size();
    const Matrix<T> out{values_.data(), used_, stride_};
    for (Index i = 0; i < used_; ++i) known_[i] = out[i];
    if (by_symmetry) return store_square(rows_, ids_, out, threads);
    for (Index i = 0; i < used_; ++i) std::fill(out[i] + used_, out[i] + stride_, T{});
    store_block(rows_, ids_, rows_, ids_, out, threads);
  }

 private:
  static bool is_stored_whole(const Rows<T>& rows, Indices ids) {
    if (ids.empty()) return false;
    const StoredRow<T> row = rows.stored(ids[0]);
    if (row.count != std::ssize(ids)) return false;
    for (Index i = 0; i < row.count; ++i) {
      if (ids[i] != row.first + i) return false;
    }
    return true;
  }

  const Rows<T>& rows_;
  const Indices ids_;
  const Index stride_;
  const bool is_in_place_;
  const Buffer<T> values_;
  std::vector<const T*> known_;
  std::vector<Index> wanted_ids_;
  Index used_ = 0;
  std::unique_ptr<Panel<T>> panel_;
};

}  // namespace kinlearn

// Rows whose values are read rather than computed: a whole matrix, or what a cache has kept.
#include <vector>

#include "rows/picker.hpp"

namespace kinlearn {
namespace {

template <class T>
void gather(const T* from, Indices places, T* to) {
#pragma GCC unroll 8
  for (Index place : places) *to++ = from[place];
}

template <class T>
class MatrixRows final : public Rows<T> {
 public:
  MatrixRows(Matrix<const T> matrix, bool symmetric) : matrix_(matrix), symmetric_(symmetric) {}

  Index size() const override { return matrix_.rows; }
  Workload workload() const override { return kStoredWorkload; }

  bool comparable(const Rows<T>& other) const override {
    return dynamic_cast<const MatrixRows*>(&other) && other.size() <= matrix_.columns;
  }

  std::unique_ptr<Panel<T>> pack(Indices ids) const override {
    return std::make_unique<Packed>(*this, ids);
  }

 private:
  struct Packed final : Panel<T> {
    Packed(const MatrixRows& owner, Indices columns)
        : owner(owner), columns(columns), picker(columns, 0) {}

    void compare(const Rows<T>& rows, Indices ids, T* strip) override {
      const Index count = std::ssize(columns), stride = strip_stride<T>(count);
      const Matrix<T> out{strip, std::ssize(ids), stride};
      if (owner.symmetric_ && &rows == &owner) {
        for (Index r = 0; r < out.rows; ++r) picker(owner.matrix_[ids[r]], out[r]);
        return;
      }
      for (Index r = 0; r < out.rows; ++r) std::fill(out[r] + count, out[r] + stride, T{});
      for (Index c = 0; c < count; ++c) {
        for (Index r = 0; r < out.rows; ++r) out[r][c] = owner.matrix_[columns[c]][ids[r]];
      }
    }

    const MatrixRows& owner;
    const Indices columns;
    const Picker<T> picker;
  };

  const Matrix<const T> matrix_;
  const bool symmetric_;
};

template <class T>
class CachedPanel final : public Panel<T> {
 public:
  CachedPanel(const Rows<T>& inner, const Kept<T>& kept, Indices columns)
      : inner_(inner), kept_(kept), columns_(columns), stride_(strip_stride<T>(columns.size())) {
    places_.reserve(columns.size());
    for (Index id : columns) {
      const Index group = kept.group_of[id], place = kept.place_in_group[id];
      if (runs_.empty() || runs_.back().group != group) {
        runs_.push_back({group, std::ssize(places_), 0, place, true});
      }
      Run& run = runs_.back();
      run.unbroken &= run.count == 0 || place == places_.back() + 1;
      run.last_place = std::max(run.last_place, place);
      ++run.count;
      places_.push_back(place);
    }
  }

  void compare(const Rows<T>&, Indices ids, T* strip) override {
    missing_.clear();
    destinations_.clear();
    for (Index id : ids) {
      if (std::ranges::all_of(runs_, [&](const Run& run) { return holds(id, run); })) {
        read(id, strip);
      } else {
        missing_.push_back(id);
        destinations_.push_back(strip);
      }
      strip += stride_;
    }
    if (!missing_.empty()) compute_missing();
  }

 private:
  // Neighbouring columns of one group.
  struct Run {
    Index group, first, count, last_place;
    bool unbroken;
  };

  bool holds(Index id, const Run& run) const {
    const Index start = kept_.starts[run.group][id];
    return start >= 0 && start < std::ssize(kept_.arena) - run.last_place;
  }

  void read(Index id, T* to) const {
    for (const Run& run : runs_) {
      const T* const from = &kept_.arena[kept_.starts[run.group][id]];
      if (run.unbroken) {
        std::copy_n(from + places_[run.first], run.count, to + run.first);
      } else {
        gather(from, Indices(places_).subspan(run.first, run.count), to + run.first);
      }
    }
    std::fill(to + columns_.size(), to + stride_, T{});
  }

  void compute_missing() {
    if (!packed_) packed_ = inner_.pack(columns_);
    computed_.resize(missing_.size() * stride_);
    packed_->compare(inner_, missing_, computed_.data());
    for (std::size_t r = 0; r < missing_.size(); ++r) {
      std::copy_n(&computed_[r * stride_], stride_, destinations_[r]);
    }
  }

  const Rows<T>& inner_;
  const Kept<T>& kept_;
  const Indices columns_;
  const Index stride_;
  std::vector<Index> places_, missing_;
  std::vector<Run> runs_;
  std::vector<T*> destinations_;
  std::vector<T> computed_;
  std::unique_ptr<Panel<T>> packed_;
};

template <class T>
class CachedRows final : public Rows<T> {
 public:
  CachedRows(const Rows<T>& inner, Kept<T> kept) : inner_(inner), kept_(kept) {}

  Index size() const override { return inner_.size(); }
  bool comparable(const Rows<T>& other) const override { return &other == this; }

  Workload workload() const override {
    Workload workload = inner_.workload();
    workload.panel_columns = std::max(workload.panel_columns, kStoredWorkload.panel_columns);
    return workload;
  }

  std::unique_ptr<Panel<T>> pack(Indices ids) const override {
    return std::make_unique<CachedPanel<T>>(inner_, kept_, ids);
  }

 private:
  const Rows<T>& inner_;
  const Kept<T> kept_;
};

}  // namespace

template <class T>
RowsPointer<T> matrix_rows(Matrix<const T> matrix, bool symmetric) {
  return std::make_unique<MatrixRows<T>>(matrix, symmetric);
}

template <class T>
RowsPointer<T> cached_rows(const Rows<T>& inner, Kept<T> kept) {
  return std::make_unique<CachedRows<T>>(inner, kept);
}

template RowsPointer<float> matrix_rows(Matrix<const float>, bool);
template RowsPointer<double> matrix_rows(Matrix<const double>, bool);
template RowsPointer<float> cached_rows(const Rows<float>&, Kept<float>);
template RowsPointer<double> cached_rows(const Rows<double>&, Kept<double>);

}  // namespace kinlearn

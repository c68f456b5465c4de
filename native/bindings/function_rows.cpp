// Rows compared by a Python function of two blocks. Only the calling thread runs it.
#include <nanobind/stl/unique_ptr.h>

#include "bindings/arrays.hpp"
#include "bindings/bind.hpp"
#include "rows/rows.hpp"

namespace kinlearn {
namespace {

nb::object to_numpy(Indices ids) {
  return nb::ndarray<nb::numpy, const Index, nb::ndim<1>>(ids.data(), {ids.size()}).cast();
}

class FunctionRows final : public Rows<double> {
 public:
  FunctionRows(nb::callable function, nb::object data, Index size, double cost)
      : function_(std::move(function)), data_(std::move(data)), size_(size), cost_(cost) {}

  Index size() const override { return size_; }
  Workload workload() const override { return {128, 1024, cost_, false}; }

  bool comparable(const Rows<double>& other) const override {
    return dynamic_cast<const FunctionRows*>(&other) != nullptr;
  }

  std::unique_ptr<Panel<double>> pack(Indices ids) const override {
    return std::make_unique<Packed>(*this, ids);
  }

 private:
  struct Packed final : Panel<double> {
    Packed(const FunctionRows& owner, Indices columns) : owner(owner), columns(columns) {}

    void compare(const Rows<double>& rows, Indices ids, double* strip) override {
      const nb::gil_scoped_acquire gil;
      const nb::object result =
          owner.function_(static_cast<const FunctionRows&>(rows).take(ids), owner.take(columns));
      const auto array = nb::cast<Array2<const double>>(result);
      const Matrix<const double> block = view(array, ids.size(), columns.size());
      const Index stride = strip_stride<double>(block.columns);
      for (Index r = 0; r < block.rows; ++r, strip += stride) {
        std::fill(std::copy_n(block[r], block.columns, strip), strip + stride, 0.0);
      }
    }

    const FunctionRows& owner;
    const Indices columns;
  };

  nb::object take(Indices ids) const { return data_[to_numpy(ids)]; }

  const nb::callable function_;
  const nb::object data_;
  const Index size_;
  const double cost_;
};

}  // namespace

void bind_function_rows(nb::module_& module) {
  module.def(
      "function_rows",
      [](nb::callable function, nb::object data, Index size, double cost) -> RowsPointer<double> {
        require(size >= 0 && cost >= 0, "size and cost must not be negative");
        return std::make_unique<FunctionRows>(std::move(function), std::move(data), size, cost);
      },
      "function"_a, "data"_a, "size"_a, "cost"_a);
}

}  // namespace kinlearn

// The inner loop of the sparse linear solver.
#include "linear/coordinates.hpp"

#include "bindings/arrays.hpp"
#include "bindings/bind.hpp"

namespace kinlearn {
namespace {

using In = const Array1<const double>&;
using Out = const Array1<double>&;

// The indices are checked here, once for all the passes.
void make_matrix(SparseMatrix* matrix, const IndexArray& offsets,
                 const Array1<const std::int32_t>& features, In values, Index columns) {
  std::uint32_t highest = 0;
  for (const std::uint32_t feature : view(features)) highest = std::max(highest, feature);
  require(highest < columns && columns < Index{1} << 31, "an index is out of range");
  new (matrix)
      SparseMatrix{ragged(offsets, view(features)), view(values, features.size()), columns};
}

double descend(const SparseMatrix& rows, const IndexArray& order, In target, In lower, In upper,
               In softness, In squared_norms, double epsilon, double stiffness, Out coef,
               Out weights) {
  const Index n = rows.features.size();
  return descend_coordinates(
      rows, indices_below(order, n),
      {view(target, n), view(lower, n), view(upper, n), view(softness, n), view(squared_norms, n),
       epsilon, stiffness, view(coef, n), view(weights, rows.columns + 1)});
}

}  // namespace

void bind_coordinates(nb::module_& module) {
  nb::class_<SparseMatrix>(module, "SparseMatrix")
      .def("__init__", &make_matrix, "offsets"_a.noconvert(), "features"_a.noconvert(),
           "values"_a.noconvert(), "columns"_a, nb::keep_alive<1, 2>(), nb::keep_alive<1, 3>(),
           nb::keep_alive<1, 4>());
  module.def("descend_coordinates", &descend, "rows"_a, "order"_a, "target"_a, "lower"_a, "upper"_a,
             "softness"_a, "squared_norms"_a, "epsilon"_a, "stiffness"_a, "coef"_a.noconvert(),
             "weights"_a.noconvert(), WithoutGil());
}

}  // namespace kinlearn

// The kinds of row. Each keeps alive the arrays and the inner rows that it was made from.
#include <nanobind/stl/unique_ptr.h>

#include "bindings/arrays.hpp"
#include "bindings/bind.hpp"
#include "rows/engine.hpp"
#include "rows/integers.hpp"

namespace kinlearn {
namespace {

template <int Argument>
using Keep = nb::keep_alive<0, Argument>;

template <class T>
RowsPointer<T> make_cached(const Rows<T>& inner, Array1<const T> arena, Array2<const Index> starts,
                           IndexArray group_of, IndexArray place_in_group) {
  const Index groups = starts.shape(0), size = inner.size();
  require(inner.comparable(inner), "these rows cannot be compared with themselves");
  require(Index(group_of.size()) == size && Index(place_in_group.size()) == size,
          "every row needs a group and a place");
  return cached_rows<T>(inner,
                        {view(arena), view(starts, groups, size), indices_below(group_of, groups),
                         indices_below(place_in_group, size)});
}

template <class T>
void bind_precision(nb::module_& module, const char* name) {
  nb::class_<Rows<T>>(module, name)
      .def("__len__", &Rows<T>::size)
      .def_prop_ro("cost", [](const Rows<T>& rows) { return rows.workload().cost; })
      .def_prop_ro("dtype", [](const Rows<T>&) { return sizeof(T) == 4 ? "float32" : "float64"; });
  module.def(
      "dense_rows",
      [](Array2<const T> values, Measure measure, double p) {
        return dense_rows(view(values), measure, p);
      },
      "values"_a.noconvert(), "measure"_a, "p"_a = 2.0, Keep<1>());
  module.def(
      "skipping_rows", [](Array2<const T> values) { return skipping_rows(view(values)); },
      "values"_a.noconvert(), WithoutGil());
  module.def(
      "matrix_rows",
      [](Array2<const T> matrix, bool symmetric) { return matrix_rows(view(matrix), symmetric); },
      "matrix"_a.noconvert(), "symmetric"_a, Keep<1>());
  module.def("profiled_rows", &profiled_rows<T>, "inner"_a, "profile"_a, "scale"_a, "shift"_a = 0.0,
             "degree"_a = 1, Keep<1>());
  module.def(
      "distance_rows",
      [](const Rows<T>& inner, Array1<const T> diagonal, double noise) {
        return distance_rows(inner, view(diagonal, inner.size()), noise);
      },
      "inner"_a, "diagonal"_a.noconvert(), "noise"_a = 0.0, Keep<1>(), Keep<2>());
  module.def(
      "combined_rows",
      [](const Rows<T>& left, const Rows<T>& right, Combination combination) {
        require(left.size() == right.size(), "both sides must have the same number of rows");
        return combined_rows(left, right, combination);
      },
      "left"_a, "right"_a, "combination"_a, Keep<1>(), Keep<2>());
  module.def("cached_rows", &make_cached<T>, "inner"_a, "arena"_a.noconvert(),
             "starts"_a.noconvert(), "group_of"_a.noconvert(), "place_in_group"_a.noconvert(),
             Keep<1>(), Keep<2>(), Keep<3>(), Keep<4>(), Keep<5>());
}

template <class T>
Matrix<const T> roundable(const Array2<const T>& values) {
  const Matrix<const T> rows = view(values);
  require(0 < rows.columns && rows.columns <= kMostIntegerColumns, "the width is out of range");
  return rows;
}

template <class T>
RowsPointer<T> make_quantized(const Array2<const double>& values, double origin, double step,
                              double scale, const Array1<double>& moved) {
  return quantized_rows<T>(roundable(values), {origin, step}, scale, view(moved, values.shape(0)));
}

void bind_integers(nb::module_& module) {
  module.attr("INTEGERS_PAY") = kIntegersPay;
  module.attr("MOST_INTEGER_COLUMNS") = kMostIntegerColumns;
  module.attr("LEVELS_PER_WORD") = kLevelsPerWord;
  module.attr("INT16_LENGTH") = kInt16Length;
  module.def(
      "int16_rows", [](const Array2<const float>& values) { return int16_rows(roundable(values)); },
      "values"_a.noconvert(), WithoutGil());
  const auto bind_quantized = [&](const char* name, auto make) {
    module.def(name, make, "values"_a, "origin"_a, "step"_a, "scale"_a, "moved"_a.noconvert(),
               WithoutGil());
  };
  bind_quantized("quantized_rows32", &make_quantized<float>);
  bind_quantized("quantized_rows64", &make_quantized<double>);
}

void bind_enums(nb::module_& module) {
  nb::enum_<Measure>(module, "Measure")
      .value("dot", Measure::dot)
      .value("squared_euclidean", Measure::squared_euclidean)
      .value("manhattan", Measure::manhattan)
      .value("chebyshev", Measure::chebyshev)
      .value("minkowski", Measure::minkowski)
      .value("chi_square", Measure::chi_square)
      .value("harmonic", Measure::harmonic)
      .value("intersection", Measure::intersection);
  nb::enum_<Profile>(module, "Profile")
      .value("exp", Profile::exp)
      .value("power", Profile::power)
      .value("root", Profile::root)
      .value("tanh", Profile::tanh);
  nb::enum_<Combination>(module, "Combination")
      .value("sum", Combination::sum)
      .value("product", Combination::product);
}

}  // namespace

void bind_rows(nb::module_& module) {
  bind_enums(module);
  bind_precision<float>(module, "Rows32");
  bind_precision<double>(module, "Rows64");
  bind_integers(module);
  module.def(
      "to_float32",
      [](const Array2<const double>& array, const Array1<const double>& centre, double scale,
         const Array2<float>& out, const Array1<double>& norms,
         const Array1<double>& rounding_bound) {
        const Matrix<const double> rows = view(array);
        to_float32(rows, view(centre, rows.columns), scale, view(out, rows.rows, rows.columns),
                   view(norms, rows.rows), view(rounding_bound, rows.rows));
      },
      "rows"_a, "centre"_a, "scale"_a, "out"_a.noconvert(), "norms"_a.noconvert(),
      "rounding_bound"_a.noconvert(), WithoutGil());
  module.def(
      "sparse_rows",
      [](IndexArray offsets, IndexArray features, Array1<const double> values, Measure measure,
         double p) {
        return sparse_rows(ragged(offsets, view(features)), view(values, features.size()), measure,
                           p);
      },
      "offsets"_a.noconvert(), "features"_a.noconvert(), "values"_a.noconvert(), "measure"_a,
      "p"_a = 2.0, Keep<1>(), Keep<2>(), Keep<3>());
}

}  // namespace kinlearn

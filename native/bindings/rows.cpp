// The kinds of row. Each keeps alive the arrays and the inner rows that it was made from.
#include <nanobind/stl/optional.h>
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

using Centre = const Array1<const double>&;
using PerRow = const Array1<double>&;

template <class T>
void make_source(Source* source, const Array2<const T>& array,
                 const std::optional<Array1<const double>>& scales) {
  const Matrix<const T> values = view(array);
  new (source) Source{.rows = values.rows, .stored_columns = values.columns};
  if constexpr (sizeof(T) == 4) source->narrow = values.data;
  if constexpr (sizeof(T) == 8) source->wide = values.data;
  if (scales) source->scales = view(*scales, values.rows).data();
}

void bind_dense(nb::module_& module) {
  const auto values = "values"_a.noconvert();
  const auto scales = "scales"_a.noconvert().none() = nb::none();
  const nb::keep_alive<1, 2> keep_values;
  const nb::keep_alive<1, 3> keep_scales;
  nb::class_<Source>(module, "Source")
      .def("__init__", &make_source<double>, values, scales, keep_values, keep_scales)
      .def("__init__", &make_source<float>, values, scales, keep_values, keep_scales);
  module.def("dense_rows", nb::overload_cast<const Source&, Measure, double>(&dense_rows), values,
             "measure"_a, "p"_a = 2.0, Keep<1>());
  module.def(
      "dense_rows",
      [](Array2<const float> values, Measure measure, double p) {
        return dense_rows(view(values), measure, p);
      },
      values, "measure"_a, "p"_a = 2.0, Keep<1>());
  module.def("skipping_rows32", &skipping_rows<float>, WithoutGil());
  module.def("skipping_rows64", &skipping_rows<double>, WithoutGil());
  module.def(
      "to_float32",
      [](const Source& rows, Centre centre, double scale, Measure measure, const Array2<float>& out,
         PerRow norms, PerRow rounding_bound, int threads) {
        to_float32(rows, view(centre, rows.columns()), scale, measure,
                   view(out, rows.rows, rows.columns()), view(norms, rows.rows),
                   view(rounding_bound, rows.rows), threads);
      },
      "rows"_a, "centre"_a, "scale"_a, "measure"_a, "out"_a.noconvert(), "norms"_a.noconvert(),
      "rounding_bound"_a.noconvert(), "threads"_a, WithoutGil());
}

Index roundable_width(const Source& rows) {
  require(0 < rows.columns() && rows.columns() <= kMostIntegerColumns, "the width is out of range");
  return rows.columns();
}

template <class T>
RowsPointer<T> make_quantized(const Source& rows, Centre origin, double step, Measure measure,
                              double scale, PerRow moved, int threads) {
  require(measure == Measure::squared_euclidean || measure == Measure::manhattan,
          "levels need the Euclidean or the Manhattan distance");
  return quantized_rows<T>(rows, {view(origin, roundable_width(rows)), step}, measure, scale,
                           view(moved, rows.rows), threads);
}

void bind_integers(nb::module_& module) {
  module.attr("SHORTS_PAY") = kShortsPay;
  module.attr("LEVELS_PAY") = kLevelsPay;
  module.attr("MOST_INTEGER_COLUMNS") = kMostIntegerColumns;
  module.attr("LEVELS_PER_WORD") = kLevelsPerWord;
  module.attr("NARROW_LEVELS_PAY") = kNarrowLevelsPay;
  module.attr("NARROW_REACH") = kNarrowReach;
  module.attr("NARROW_RUN") = kNarrowRun;
  module.attr("INT16_LENGTH") = kInt16Length;
  module.def(
      "int16_rows",
      [](const Source& rows, Centre centre, double scale, PerRow norms, int threads) {
        return int16_rows(rows, view(centre, roundable_width(rows)), scale, view(norms, rows.rows),
                          threads);
      },
      "rows"_a, "centre"_a, "scale"_a, "norms"_a.noconvert(), "threads"_a, WithoutGil());
  module.def(
      "narrow_rows",
      [](const Source& rows, Centre origin, double step, double scale, PerRow moved, int threads) {
        return narrow_rows(rows, {view(origin, roundable_width(rows)), step}, scale,
                           view(moved, rows.rows), threads);
      },
      "rows"_a, "origin"_a, "step"_a, "scale"_a, "moved"_a.noconvert(), "threads"_a, WithoutGil());
  const auto bind_quantized = [&](const char* name, auto make) {
    module.def(name, make, "rows"_a, "origin"_a, "step"_a, "measure"_a, "scale"_a,
               "moved"_a.noconvert(), "threads"_a, WithoutGil());
  };
  bind_quantized("quantized_rows32", &make_quantized<float>);
  bind_quantized("quantized_rows64", &make_quantized<double>);
}

void bind_enums(nb::module_& module) {
  nb::enum_<Measure>(module, "Measure")
      .value("dot", Measure::dot)
      .value("paired_dot", Measure::paired_dot)
      .value("squared_euclidean", Measure::squared_euclidean)
      .value("manhattan", Measure::manhattan)
      .value("chebyshev", Measure::chebyshev)
      .value("minkowski", Measure::minkowski)
      .value("chi_square", Measure::chi_square)
      .value("harmonic", Measure::harmonic)
      .value("intersection", Measure::intersection)
      .value("mismatches", Measure::mismatches)
      .value("known_squares", Measure::known_squares);
  nb::enum_<Profile>(module, "Profile")
      .value("exp", Profile::exp)
      .value("power", Profile::power)
      .value("root", Profile::root)
      .value("tanh", Profile::tanh);
  nb::enum_<Combination>(module, "Combination")
      .value("sum", Combination::sum)
      .value("product", Combination::product)
      .value("quotient", Combination::quotient);
}

}  // namespace

void bind_rows(nb::module_& module) {
  bind_enums(module);
  bind_precision<float>(module, "Rows32");
  bind_precision<double>(module, "Rows64");
  bind_dense(module);
  bind_integers(module);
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

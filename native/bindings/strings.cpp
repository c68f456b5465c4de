#include "rows/strings.hpp"

#include <nanobind/stl/unique_ptr.h>

#include "bindings/arrays.hpp"
#include "bindings/bind.hpp"

namespace kinlearn {
namespace {

using Codes = Array1<const std::uint32_t>;
using Scales = Array1<const double>;

Strings view_strings(const IndexArray& offsets, const Codes& codes, const Scales& scales) {
  const auto characters = ragged(offsets, view(codes));
  return {characters, view(scales, characters.size())};
}

RowsPointer<double> make_subsequence(IndexArray offsets, Codes codes, Scales scales, Index length,
                                     double decay) {
  require(0 < length && length < 1 << 20, "the length is out of range");
  return subsequence_rows(view_strings(offsets, codes, scales), length, decay);
}

RowsPointer<double> make_weighted_degree(IndexArray offsets, Codes codes, Scales scales,
                                         Index degree) {
  return weighted_degree_rows(view_strings(offsets, codes, scales), degree);
}

}  // namespace

void bind_strings(nb::module_& module) {
  const auto define = [&](const char* name, auto function, auto... parameters) {
    module.def(name, function, "offsets"_a.noconvert(), "codes"_a.noconvert(),
               "scales"_a.noconvert(), parameters..., nb::keep_alive<0, 1>(),
               nb::keep_alive<0, 2>(), nb::keep_alive<0, 3>());
  };
  define("subsequence_rows", &make_subsequence, "length"_a, "decay"_a);
  define("weighted_degree_rows", &make_weighted_degree, "degree"_a);
}

}  // namespace kinlearn

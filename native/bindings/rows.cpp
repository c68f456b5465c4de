#include "loops/rows.hpp"

#include "bindings/arrays.hpp"
#include "bindings/bind.hpp"

namespace kinlearn {
namespace {

template <class T>
void bind_class(nb::module_& module, const char* name) {
  nb::class_<Rows<T>>(module, name)
      .def("__len__", &Rows<T>::size)
      .def_prop_ro("cost", [](const Rows<T>& rows) { return rows.workload().cost; });
}

}  // namespace

void bind_rows(nb::module_& module) {
  bind_class<float>(module, "Rows32");
  bind_class<double>(module, "Rows64");
}

}  // namespace kinlearn

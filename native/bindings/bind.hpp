// One function for each file of bindings.
#pragma once

#include <nanobind/nanobind.h>

namespace kinlearn {

void bind_rows(nanobind::module_& module);
void bind_strings(nanobind::module_& module);
void bind_function_rows(nanobind::module_& module);
void bind_reducers(nanobind::module_& module);
void bind_search(nanobind::module_& module);
void bind_ranks(nanobind::module_& module);
void bind_coordinates(nanobind::module_& module);
void bind_pairs(nanobind::module_& module);

}  // namespace kinlearn

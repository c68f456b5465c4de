// The extension module of one instruction set, which the build names in KINLEARN_MODULE.
#include "bindings/bind.hpp"
#include "threads.hpp"

NB_MODULE(KINLEARN_MODULE, module) {
  kinlearn::raise_if_interrupted = [] {
    const nanobind::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw nanobind::python_error();
  };
  kinlearn::bind_rows(module);
  kinlearn::bind_strings(module);
  kinlearn::bind_function_rows(module);
  kinlearn::bind_reducers(module);
  kinlearn::bind_search(module);
  kinlearn::bind_ranks(module);
  kinlearn::bind_pairs(module);
}

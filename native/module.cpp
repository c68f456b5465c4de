// The extension module of one instruction set, which the build names in KINLEARN_MODULE.
#include "bindings/bind.hpp"
#include "threads.hpp"

NB_MODULE(KINLEARN_MODULE, module) {
  kinlearn::raise_if_interrupted = [] {
    const nanobind::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw nanobind::python_error();
  };
  nanobind::register_exception_translator([](const std::exception_ptr& error, void*) {
    try {
      std::rethrow_exception(error);
    } catch (const std::bad_alloc&) {
      PyErr_SetString(PyExc_MemoryError, "There is not enough memory.");
    }
  });
  kinlearn::bind_rows(module);
  kinlearn::bind_strings(module);
  kinlearn::bind_function_rows(module);
  kinlearn::bind_reducers(module);
  kinlearn::bind_search(module);
  kinlearn::bind_ranks(module);
  kinlearn::bind_coordinates(module);
  kinlearn::bind_pairs(module);
}

// The extension module of one instruction set, which the build names in KINLEARN_MODULE.
#include "bindings/bind.hpp"

NB_MODULE(KINLEARN_MODULE, module) {
  kinlearn::bind_rows(module);
}

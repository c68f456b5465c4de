// Tells Python which build of the core this processor can run.
#include <nanobind/nanobind.h>

namespace nb = nanobind;

NB_MODULE(processor, module) {
  nb::list supported;
  supported.append("baseline");
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) supported.append("avx2");
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
      __builtin_cpu_supports("avx512vnni")) {
    supported.append("avx512");
  }
#endif
  module.attr("supported") = nb::tuple(supported);
}

// Tells Python which builds of the core this processor can run, and who made it.
#include <nanobind/nanobind.h>

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace nb = nanobind;

namespace {

#if defined(__x86_64__)

bool has_all(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

// Not every compiler's runtime has `__builtin_cpu_supports`, so this asks the processor itself.
void add_wider_sets(nb::list& supported) {
  unsigned a, b, c, d, saved;
  if (!__get_cpuid(1, &a, &b, &c, &d) || !has_all(c, bit_OSXSAVE | bit_AVX | bit_FMA)) return;
  if (!__get_cpuid_count(7, 0, &a, &b, &c, &d)) return;
  // The system must also save the wider registers when it switches between threads.
  constexpr unsigned ymm = 0x06, zmm = 0xe0;
  asm("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
  if (!has_all(saved, ymm) || !has_all(b, bit_AVX2)) return;
  supported.append("avx2");
  const bool has_avx512 = has_all(b, bit_AVX512F | bit_AVX512DQ | bit_AVX512BW | bit_AVX512VL);
  if (has_all(saved, zmm) && has_avx512 && has_all(c, bit_AVX512VNNI)) supported.append("avx512");
}

#elif defined(__aarch64__) && defined(__linux__)

void add_wider_sets(nb::list& supported) {
  if (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) supported.append("dotprod");
}

#else

// Every Apple processor has the dot products, so there they are part of the baseline.
void add_wider_sets(nb::list&) {}

#endif

bool is_amd() {
#if defined(__x86_64__)
  unsigned a, b, c, d;
  return __get_cpuid(0, &a, &b, &c, &d) && b == signature_AMD_ebx;
#else
  return false;
#endif
}

}  // namespace

NB_MODULE(processor, module) {
  nb::list supported;
  supported.append("baseline");
  add_wider_sets(supported);
  module.attr("supported") = nb::tuple(supported);
  module.attr("is_amd") = is_amd();
}

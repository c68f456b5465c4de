// Making float32 rows from float64 ones, in one pass.
#include <functional>

#include "loops/engine.hpp"
#include "loops/simd.hpp"

namespace kinlearn {

void narrow(Matrix<const double> rows, std::span<const double> centre, double scale,
            Matrix<float> out, std::span<double> norms) {
  constexpr Index lanes = kLanes<double>;
  typedef float Narrow __attribute__((vector_size(kVectorBytes / 2)));
  for (Index r = 0; r < rows.rows; ++r) {
    Vec<double> squares{};
    Index k = 0;
    for (; k + lanes <= rows.columns; k += lanes) {
      const auto value =
          __builtin_convertvector((load(rows[r] + k) - load(&centre[k])) * scale, Narrow);
      std::memcpy(out[r] + k, &value, sizeof value);
      const auto rounded = __builtin_convertvector(value, Vec<double>);
      squares += rounded * rounded;
    }
    norms[r] = fold(squares, std::plus{});
    for (; k < rows.columns; ++k) {
      const double rounded = out[r][k] = static_cast<float>((rows[r][k] - centre[k]) * scale);
      norms[r] += rounded * rounded;
    }
  }
}

}  // namespace kinlearn

#include "rows/integers.hpp"

#include <cmath>
#include <functional>

#include "rows/words.hpp"

namespace kinlearn {
namespace {

// Returns what 1 stands for. A row too short or too long for floats becomes a row of zeros.
float round_to_shorts(const float* row, std::span<std::int16_t> rounded) {
  double squares = 0;
  for (double value : std::span(row, rounded.size())) squares += value * value;
  if (!(1e-60 < squares && squares < 1e60)) return std::ranges::fill(rounded, 0), 0;
  const float unit = std::sqrt(squares) / kInt16Length;
  const double zoom = 1.0 / unit;
  // A cast rounds down only what is positive.
  std::transform(row, row + rounded.size(), rounded.begin(),
                 [=](double value) { return Word(value * zoom + 32'768.5) - 32'768; });
  return unit;
}

// Rounds a whole number of vectors in place, and returns how far that moved them.
double round_to_levels(std::span<double> steps) {
  Vec<double> squares{};
  for (Index k = 0; k < std::ssize(steps); k += kLanes<double>) {
    const Vec<double> exact = load(&steps[k]);
    // A double this large has no room for a fraction.
    const Vec<double> level = min(max(exact, Vec<double>{}), broadcast(255.0)) + 0x1p52 - 0x1p52;
    squares += (exact - level) * (exact - level);
    store(&steps[k], level);
  }
  // Counting in steps has itself rounded each value three times.
  return std::sqrt(fold(squares, std::plus{})) * (1 + 1e-9) + std::sqrt(steps.size()) * 0x1p-43;
}

}  // namespace

const Index kLevelsPerWord = sizeof(Word) / sizeof(ByteDot::Integer);

RowsPointer<float> int16_rows(Matrix<const float> values) {
  const auto decode = [](Word dot, float a, float b) { return dot * b * a; };
  using Rounded = WordRows<float, ShortDot, float, decltype(decode)>;
  auto rows = std::make_unique<Rounded>(values.rows, values.columns, decode);
  std::vector<std::int16_t> shorts(values.columns);
  for (Index r = 0; r < values.rows; ++r) {
    rows->streamed[r] = rows->packed[r] = round_to_shorts(values[r], shorts);
    rows->fill(r, shorts);
  }
  return rows;
}

template <class T>
RowsPointer<T> quantized_rows(Matrix<const double> values, Levels levels, double scale,
                              std::span<double> moved) {
  // ‖a - b‖² = ‖a‖² + ‖b‖² - 2 a·b. The streamed row's term makes up for the bias in `dot`.
  const auto decode = [factor = T(scale)](Word dot, Word a, Word b) {
    return factor * T((a - dot) + (b - dot));
  };
  using Quantized = WordRows<T, ByteDot, Word, decltype(decode)>;
  auto rows = std::make_unique<Quantized>(values.rows, values.columns, decode);
  const auto in_steps = [origin = levels.origin, zoom = 1 / levels.step](double value) {
    return (value - origin) * zoom;
  };
  std::vector<double> steps(round_up(values.columns, kLanes<double>));
  std::vector<ByteDot::Integer> bytes(values.columns);
  for (Index r = 0; r < values.rows; ++r) {
    std::transform(values[r], values[r + 1], steps.begin(), in_steps);
    moved[r] = round_to_levels(steps);
    std::copy_n(steps.begin(), values.columns, bytes.begin());
    Word sum = 0, squares = 0;
    for (Word level : bytes) sum += level, squares += level * level;
    rows->packed[r] = squares;
    rows->streamed[r] = squares - 2 * ByteDot::bias * sum;
    rows->fill(r, bytes);
  }
  return rows;
}

template RowsPointer<float> quantized_rows(Matrix<const double>, Levels, double, std::span<double>);
template RowsPointer<double> quantized_rows(Matrix<const double>, Levels, double,
                                            std::span<double>);

}  // namespace kinlearn

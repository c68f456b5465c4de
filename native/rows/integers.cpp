#include "rows/integers.hpp"

#include <cmath>
#include <functional>

#include "rows/words.hpp"

namespace kinlearn {
namespace {

// A double this large has no room for a fraction.
Vec<double> nearest_whole(Vec<double> values) { return values + 0x1.8p52 - 0x1.8p52; }

// Σ term(vector), over a whole number of vectors.
double sum_of(std::span<const double> row, auto term) {
  Vec<double> total{};
  for (Index k = 0; k < std::ssize(row); k += kLanes<double>) total += term(load(&row[k]));
  return fold(total, std::plus{});
}

Vec<double> square(Vec<double> values) { return values * values; }

// Rounds in place, and returns what 1 stands for. A row too short or too long for floats becomes a
// row of zeros.
float round_to_shorts(std::span<double> row, double squares) {
  if (!(1e-60 < squares && squares < 1e30)) return std::ranges::fill(row, 0), 0;
  const float unit = std::sqrt(squares) / kInt16Length;
  for (Index k = 0; k < std::ssize(row); k += kLanes<double>) {
    store(&row[k], nearest_whole(load(&row[k]) * (1.0 / unit)));
  }
  return unit;
}

// Rounds in place, and returns the length of the move by the Euclidean or the Manhattan distance.
double round_to_levels(std::span<double> steps, double highest, bool euclidean) {
  Vec<double> moves{};
  for (Index k = 0; k < std::ssize(steps); k += kLanes<double>) {
    const Vec<double> exact = load(&steps[k]);
    const Vec<double> level = nearest_whole(min(max(exact, Vec<double>{}), broadcast(highest)));
    moves += euclidean ? square(exact - level) : abs(exact - level);
    store(&steps[k], level);
  }
  // Counting in steps has itself rounded each value three times.
  const double total = fold(moves, std::plus{}), count = steps.size();
  return euclidean ? std::sqrt(total) * (1 + 1e-9) + std::sqrt(count) * 0x1p-43
                   : total * (1 + 1e-9) + count * 0x1p-43;
}

// Shortens each half of a run until its dot product with any other fits in 16 bits. Returns the
// square of the move.
double shorten(std::span<double> run) {
  constexpr double most = std::numeric_limits<std::int16_t>::max();
  if (sum_of(run, square) <= most) return 0;
  double squares[2] = {}, moves = 0;
  for (Index k = 0; k < std::ssize(run); k += 2) {
    squares[k / 2 % 2] += run[k] * run[k] + run[k + 1] * run[k + 1];
  }
  if (std::max(squares[0], squares[1]) <= most) return 0;
  for (Index k = 0; k < std::ssize(run); ++k) {
    const double level = std::trunc(run[k] * std::min(1.0, std::sqrt(most / squares[k / 2 % 2])));
    moves += (run[k] - level) * (run[k] - level);
    run[k] = level;
  }
  return moves;
}

// Both distances are own(a) + own(b) - 2 cross(a, b): squares and products, or sums and overlaps.
template <class T>
struct DistanceFromCross {
  T factor;

  T operator()(Word cross, Word a, Word b) const { return factor * T((a - cross) + (b - cross)); }
};

template <class T, class Cross>
RowsPointer<T> on_levels(const Source& source, Levels levels, double scale, std::span<double> moved,
                         int threads) {
  constexpr bool euclidean = std::is_same_v<Cross, ByteDot>;
  using Quantized = WordRows<T, Cross, Word, DistanceFromCross<T>>;
  auto rows =
      std::make_unique<Quantized>(source.rows, source.columns(), DistanceFromCross<T>{T(scale)});
  const auto encode = [&](Index r, std::span<double> row) {
    moved[r] = round_to_levels(row, 255, euclidean);
    const Word sum = sum_of(row, std::identity{});
    rows->packed[r] = euclidean ? sum_of(row, square) : sum;
    // The streamed row's term makes up for the bias in a product.
    rows->streamed[r] = rows->packed[r] - (euclidean ? 2 * ByteDot::bias * sum : 0);
    rows->fill(r, row.first(source.columns()));
  };
  for_each_shifted_row(source, levels.origin, 1 / levels.step, threads, encode);
  return rows;
}

}  // namespace

#if defined(__x86_64__)
const bool kShortsPay = true, kLevelsPay = true;
#else
const bool kShortsPay = false, kLevelsPay = sizeof(ByteDot::Integer) == 1;
#endif

const bool kNarrowLevelsPay = sizeof(NarrowDot::Integer) == 1;

const Index kLevelsPerWord = sizeof(Word) / sizeof(ByteDot::Integer);

RowsPointer<float> int16_rows(const Source& source, std::span<const double> centre, double scale,
                              std::span<double> norms, int threads) {
  const auto decode = [](Word dot, float a, float b) { return dot * (a * b); };
  using Rounded = WordRows<float, ShortDot, float, decltype(decode)>;
  auto rows = std::make_unique<Rounded>(source.rows, source.columns(), decode);
  for_each_shifted_row(source, centre, scale, threads, [&](Index r, std::span<double> row) {
    norms[r] = sum_of(row, square);
    rows->streamed[r] = rows->packed[r] = round_to_shorts(row, norms[r]);
    rows->fill(r, row.first(source.columns()));
  });
  return rows;
}

template <class T>
RowsPointer<T> quantized_rows(const Source& source, Levels levels, Measure measure, double scale,
                              std::span<double> moved, int threads) {
  return measure == Measure::manhattan
             ? on_levels<T, ByteOverlap>(source, levels, scale, moved, threads)
             : on_levels<T, ByteDot>(source, levels, scale, moved, threads);
}

RowsPointer<float> narrow_rows(const Source& source, Levels levels, double scale,
                               std::span<double> moved, int threads) {
  using Decode = DistanceFromCross<float>;
  using Narrow = WordRows<float, NarrowDot, Word, Decode>;
  const Index columns = source.columns(), per_word = sizeof(Word) / sizeof(NarrowDot::Integer);
  auto rows = std::make_unique<Narrow>(source.rows, columns, Decode{float(scale)});
  const auto encode = [&](Index r, std::span<double> row) {
    moved[r] = round_to_levels(row, 2 * kNarrowReach, true);
    for (double& level : row.first(columns)) level -= kNarrowReach;
    double moves = 0;
    for (Index k = 0; k < columns; k += 4 * kNarrowRun)
      moves += shorten(slice(row, k, 4 * kNarrowRun));
    moved[r] += std::sqrt(moves) * (1 + 1e-9);
    rows->streamed[r] = rows->packed[r] = sum_of(row, square);
    for (double& level : row) level += NarrowDot::offset;
    rows->fill(r, row.first(round_up(columns, per_word)));
    std::ranges::fill(row.subspan(columns), 0);
  };
  for_each_shifted_row(source, levels.origin, 1 / levels.step, threads, encode);
  return rows;
}

template RowsPointer<float> quantized_rows(const Source&, Levels, Measure, double,
                                           std::span<double>, int);
template RowsPointer<double> quantized_rows(const Source&, Levels, Measure, double,
                                            std::span<double>, int);

}  // namespace kinlearn

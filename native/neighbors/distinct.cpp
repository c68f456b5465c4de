#include "neighbors/distinct.hpp"

#include <bit>
#include <vector>

#include "threads.hpp"

namespace kinlearn {
namespace {

std::uint64_t mix(std::uint64_t bits) { return (bits ^ bits >> 32) * 0x9E3779B97F4A7C15; }

// Four chains run side by side, since each step waits for a multiplication.
template <class T>
std::uint64_t hash(std::span<const T> row) {
  // Adding 0 turns -0 into 0.
  const auto bits = [&](Index k) { return std::bit_cast<std::uint64_t>(row[k] + 0.0); };
  std::uint64_t states[] = {1, 2, 3, 4};
  Index k = 0;
  for (; k + 4 <= std::ssize(row); k += 4) {
    for (int i = 0; i < 4; ++i) states[i] = mix(states[i] + bits(k + i));
  }
  std::uint64_t state = 1;
  for (int i = 0; i < 4 && k > 0; ++i) state = mix(state + states[i]);
  for (; k < std::ssize(row); ++k) state = mix(state + bits(k));
  return mix(state);
}

}  // namespace

template <class T>
void number_distinct(Ragged<const T> rows, std::span<Index> numbers, int threads) {
  constexpr Index kChunk = 1024, kLookAhead = 16;
  const Index size = rows.size();
  std::vector<std::uint64_t> hashes(size + kLookAhead);
  parallel_for(divide_up(size, kChunk), threads_for(rows.items.size(), threads), [&](Index chunk) {
    const Index end = std::min(size, (chunk + 1) * kChunk);
    for (Index i = chunk * kChunk; i < end; ++i) hashes[i] = hash(rows[i]);
  });

  // An open hash table of first appearances, at most two thirds full.
  const int bits = std::bit_width<std::uint64_t>(size + size / 2 + 1);
  std::vector<Index> table(Index(1) << bits, -1);
  const auto home = [&](Index i) { return hashes[i] >> (64 - bits); };
  const auto same = [&](Index a, Index b) {
    return hashes[a] == hashes[b] && std::ranges::equal(rows[a], rows[b]);
  };
  Index distinct = 0;
  for (Index i = 0; i < size; ++i) {
    __builtin_prefetch(&table[home(i + kLookAhead)]);
    std::uint64_t slot = home(i);
    while (table[slot] >= 0 && !same(table[slot], i)) slot = (slot + 1) & (table.size() - 1);
    if (table[slot] < 0) table[slot] = i;
    numbers[i] = table[slot] == i ? distinct++ : numbers[table[slot]];
  }
}

template void number_distinct(Ragged<const float>, std::span<Index>, int);
template void number_distinct(Ragged<const double>, std::span<Index>, int);

}  // namespace kinlearn

// Finds the few values of a strip that pass a test.
#pragma once

#include <vector>

#include "rows/rows.hpp"
#include "simd/simd.hpp"

namespace kinlearn {

// No branch could predict which values pass, so each test leaves a bit, and the bits that are set
// are then read from a queue.
template <class T>
class Passing {
  static_assert(std::endian::native == std::endian::little);

 public:
  // Calls `take(r, c)`, in no set order, for each value that passed before the first call.
  // `passes(r, c)` gives a bit for each lane of the vector that starts at column `c`.
  void for_each(Index rows, Index stride, auto passes, auto take) {
    const Index words = divide_up(rows * stride, 64);
    if (std::ssize(bits_) < words) {
      bits_.resize(words);
      queue_.resize(std::bit_ceil<std::size_t>(words + 1));
    }
    bits_[words - 1] = 0;
    mark(rows, stride, passes);

    Pending* const queue = queue_.data();
    const std::size_t wrap = queue_.size() - 1;
    std::size_t head = 0, tail = 0;
    const auto push = [&](Pending word) {
      queue[tail & wrap] = word;
      tail += word.bits != 0;
    };
    for (Index w = 0; w < words; ++w) push({bits_[w], std::uint32_t(64 * w)});
    while (head != tail) {
      const Pending word = queue[head++ & wrap];
      const std::uint32_t place = word.first + std::countr_zero(word.bits), width = stride;
      push({word.bits & (word.bits - 1), word.first});
      take(place / width, place % width);
    }
  }

 private:
  struct Pending {
    std::uint64_t bits;
    std::uint32_t first;
  };

  void mark(Index rows, Index stride, auto passes) {
    using Bits = std::conditional_t<kStripPadding<T> == 16, std::uint16_t, std::uint8_t>;
    auto* to = reinterpret_cast<std::byte*>(bits_.data());
    for (Index r = 0; r < rows; ++r) {
#pragma GCC unroll 2
      for (Index c = 0; c < stride; c += kStripPadding<T>, to += sizeof(Bits)) {
        Bits bits = 0;
#pragma GCC unroll 4
        for (Index lane = 0; lane < kStripPadding<T>; lane += kLanes<T>) {
          bits |= passes(r, c + lane) << lane;
        }
        std::memcpy(to, &bits, sizeof bits);
      }
    }
  }

  std::vector<std::uint64_t> bits_;
  std::vector<Pending> queue_;
};

}  // namespace kinlearn

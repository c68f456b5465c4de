// Transposing a square of vectors in registers.
#pragma once

#include "simd/simd.hpp"

namespace kinlearn {

// Swaps the two off-diagonal blocks in every square of 2 x 2 blocks that `a` and `b` cross.
template <int Block, class V, int... I>
inline void swap_blocks(V& a, V& b, std::integer_sequence<int, I...>) {
  constexpr int lanes = sizeof...(I);
  const V upper = __builtin_shufflevector(a, b, (I & Block ? lanes + I - Block : I)...);
  b = __builtin_shufflevector(a, b, (I & Block ? lanes + I : I + Block)...);
  a = upper;
}

template <class T, int Block = kLanes<T> / 2>
inline void transpose(Vec<T> (&square)[kLanes<T>]) {
#pragma GCC unroll 16
  for (int i = 0; i < kLanes<T>; ++i) {
    if (i & Block) continue;
    swap_blocks<Block>(square[i], square[i + Block], std::make_integer_sequence<int, kLanes<T>>{});
  }
  if constexpr (Block > 1) transpose<T, Block / 2>(square);
}

}  // namespace kinlearn

// Finds identical rows.
#pragma once

#include "index.hpp"

namespace kinlearn {

// Gives equal rows the same number, counting from 0 in order of first appearance.
template <class T>
void number_distinct(Ragged<const T> rows, std::span<Index> numbers, int threads);

}  // namespace kinlearn

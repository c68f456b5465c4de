// A pool of standard threads, safe across `fork` and across callers.
#pragma once

#include <functional>

#include "index.hpp"

namespace kinlearn {

// Runs `task(0)` to `task(count - 1)` on up to `threads` threads, the caller's among them, and
// rethrows the first exception. Tasks must not care which thread runs them, or in what order.
void parallel_for(Index count, int threads, const std::function<void(Index)>& task);

// Throws if the running `parallel_for` should end: another of its tasks failed, or the user pressed
// Ctrl-C. It is called before every task, and a long task calls it every few milliseconds.
void checkpoint();

// Set once, at import. The thread that called `parallel_for` runs it about ten times a second.
extern void (*raise_if_interrupted)();

// The threads worth waking for about this many arithmetic operations.
inline int threads_for(double operations, int threads) {
  return operations < 1e6 ? 1 : std::max(threads, 1);
}

}  // namespace kinlearn

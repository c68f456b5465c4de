// Uninitialised memory that starts on a cache line.
#pragma once

#if defined(__linux__)
#include <sys/mman.h>
#endif

#include <memory>
#include <new>

#include "index.hpp"

namespace kinlearn {

template <class T>
class Buffer {
 public:
  Buffer() = default;

  explicit Buffer(Index size) : data_(static_cast<T*>(operator new(size * sizeof(T), kLine))) {
    ask_for_huge_pages(size * sizeof(T));
  }

  T* data() const { return data_.get(); }
  T& operator[](Index i) const { return data_.get()[i]; }

 private:
  static constexpr std::align_val_t kLine{64};

  struct Free {
    void operator()(T* data) const { operator delete(data, kLine); }
  };

  // Faulting small pages in takes longer than filling them with kernel values.
  void ask_for_huge_pages([[maybe_unused]] Index bytes) const {
#if defined(MADV_HUGEPAGE)
    constexpr Index page = 2 << 20;
    if (bytes < 2 * page) return;
    const Index first = round_up(reinterpret_cast<std::intptr_t>(data()), page);
    madvise(reinterpret_cast<void*>(first), (bytes - page) / page * page, MADV_HUGEPAGE);
#endif
  }

  std::unique_ptr<T, Free> data_;
};

}  // namespace kinlearn

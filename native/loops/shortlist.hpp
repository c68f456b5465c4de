// The best candidates of one query so far. Every kind of search fills one.
#pragma once

#include <algorithm>
#include <vector>

#include "loops/neighborhoods.hpp"
#include "loops/simd.hpp"

namespace kinlearn {

// Holds the k smallest keys and those tied with the last of them, up to the request's limit.
// What it ends up with does not depend on the order of the offers.
class Shortlist {
 public:
  explicit Shortlist(const Request& request)
      : request_(request),
        tie_(std::pow(kStrictly, -1.01 * request.gauge.power)),
        in_order_(request.k <= 128 && request.limit <= 512),
        entries_(2 * std::min(request.k, std::ssize(request.counts))) {}

  // No larger key can enter.
  double bound() const { return bound_; }

  void offer(double key, Index row) {
    if (!(key <= bound_)) return;
    if (size_ == std::ssize(entries_)) make_room();
    const Entry entry{key > request_.gauge.noise ? key : 0, row};
    if (in_order_) {
      insert(entry);
    } else {
      entries_[size_++] = entry;
    }
  }

  // Appends the finished list to `found`, and starts afresh.
  void move_to(Neighborhoods& found);

 private:
  struct Entry {
    double key;
    Index row;

    bool operator<(const Entry& other) const {
      return key < other.key || (key == other.key && row < other.row);
    }
  };

  // A short list is kept in order, which keeps its bound tight. A long one is pruned when full.
  void insert(Entry entry) {
    Entry* const first = entries_.data();
    Entry* place = first + size_++;
    for (; place > first && entry.key < place[-1].key; --place) *place = place[-1];
    for (; place > first && entry < place[-1]; --place) *place = place[-1];
    *place = entry;
    if (size_ < request_.k) return;
    size_ = std::min(size_, request_.limit);
    const double last_tied = first[request_.k - 1].key * tie_;
    while (first[size_ - 1].key > last_tied) --size_;
    tighten(size_ == request_.limit ? first[size_ - 1].key : last_tied);
  }

  void tighten(double key) { bound_ = std::max(key, request_.gauge.noise); }
  void make_room();
  void prune();

  const Request& request_;
  const double tie_;  // a little generous; `move_to` applies the exact rule
  const bool in_order_;
  std::vector<Entry> entries_;
  Index size_ = 0;
  double bound_ = kInfinity<double>;
};

}  // namespace kinlearn

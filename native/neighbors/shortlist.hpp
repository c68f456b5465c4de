// The best candidates of one query so far. Every kind of search fills one.
#pragma once

#include <optional>
#include <vector>

#include "neighbors/neighborhoods.hpp"
#include "simd/simd.hpp"

namespace kinlearn {

// The k smallest of the keys so far, in order. Taking a key in has no branch to mispredict.
//
// The order runs through the first lane of every vector, then through the second, and so on. Spare
// places come first and hold -1, so that the k-th key is the very last.
class SmallestKeys {
 public:
  explicit SmallestKeys(Index k) : spare_(round_up(k, kWidth) - k), keys_(divide_up(k, kWidth)) {
    clear();
  }

  void clear() {
    std::ranges::fill(keys_, broadcast(kInfinity<double>));
    for (Index i = 0, v = 0, lane = 0; i < spare_; ++i) {
      keys_[v][lane] = -1;
      if (++v == std::ssize(keys_)) v = 0, ++lane;
    }
  }

  // Returns the k-th key.
  double take(double key) {
    const Vec<double> entering = broadcast(key), last = keys_.back();
    Vec<double> before = entering;
    for (Index lane = 1; lane < kWidth; ++lane) before[lane] = last[lane - 1];
    Vec<double> updated{};
    for (Vec<double>& keys : keys_) {
      const Vec<double> old = keys;
      keys = updated = min(old, max(before, entering));
      before = old;
    }
    return updated[kWidth - 1];
  }

 private:
  static constexpr Index kWidth = kLanes<double>;
  Index spare_;
  std::vector<Vec<double>> keys_;
};

// Ends up with the k smallest keys and those tied with the last of them, up to the request's
// limit, whatever the order of the offers.
class Shortlist {
 public:
  explicit Shortlist(const Request& request);

  // No larger key can be in the finished list, so none need be offered.
  double bound() const { return bound_; }

  // `key` is not NaN.
  void offer(double key, Index row) {
    if (size_ == std::ssize(entries_)) make_room(1);
    key = key > request_.gauge.noise ? key : 0;
    entries_[size_++] = {key, row};
    if (tracks_keys_) tighten(smallest_.take(key) * tie_);
  }

  // Offers the rows whose keys, which lie `stride` apart, are within the bound.
  void offer_all(Indices rows, const double* keys, Index stride);

  // Says that k rows, which have been or will be offered, have no larger key.
  void holds_enough_within(double key) { tighten(key * tie_); }

  // Brings the bound of a long list up to date.
  void settle() {
    if (!tracks_keys_ && size_ >= request_.k) prune();
  }

  // Offers all that is still in the other list.
  void absorb(const Shortlist& other);

  // Before any offer, ends the list at this distance.
  void end_at(double radius) {
    radius_ = radius;
    if (radius < kInfinity<double>) tighten(request_.gauge.key_above(radius));
  }

  // Before any offer, bets that the bound will end up below `key`.
  void guess(double key) { tighten(guess_ = key); }

  // Appends the finished list to `found`, returns its bound, and starts afresh. If the offers did
  // not bear out a guess, rows may have been missed: it appends nothing, and returns nothing.
  std::optional<double> move_to(Neighborhoods& found);

 private:
  struct Entry {
    double key;
    Index row;

    bool operator<(const Entry& other) const {
      return key < other.key || (key == other.key && row < other.row);
    }
  };

  void tighten(double key) { bound_ = min(bound_, max(key, request_.gauge.noise)); }
  void clear();
  void make_room(Index count);
  void prune();
  void drop_beyond_bound();
  void sort();

  const Request& request_;
  const double tie_;        // a little generous; `move_to` applies the exact rule
  const bool tracks_keys_;  // if not, k is large, and the bound tightens only when pruning
  SmallestKeys smallest_;
  std::vector<Entry> entries_, unsorted_;
  std::vector<Index> ends_;  // of the buckets, while sorting
  Index size_ = 0;
  double bound_ = kInfinity<double>, guess_ = kInfinity<double>, radius_ = kInfinity<double>;
};

}  // namespace kinlearn

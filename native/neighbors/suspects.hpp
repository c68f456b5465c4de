// One query's rows that passed a screen. They wait, because most will be ruled out by better ones
// before their keys need computing.
#pragma once

#include "neighbors/cutoff.hpp"
#include "neighbors/screen.hpp"
#include "neighbors/shortlist.hpp"
#include "rows/engine.hpp"
#include "threads.hpp"

namespace kinlearn {

template <class T>
class Suspects {
 public:
  Suspects(const Rows<double>& reference, const Rows<double>& queries, Indices query,
           Promises<T> promises, const Request& request)
      : reference_(reference),
        queries_(queries),
        query_(query),
        promises_(promises),
        k_(request.k),
        list_(request) {
    list_.end_at(request.radius(query[0]));
    waiting_.reserve(4 * (request.typical_size() + kGroup));
  }

  // No row with a larger key can enter the list.
  double bound() const { return list_.bound(); }

  // Returns whether the bound may have fallen.
  bool add(T promise, T span, Index row) {
    waiting_.push_back({promise, promise - span, row});
    if (std::ssize(waiting_) < due_) [[likely]]
      return false;
    thin_out();
    return true;
  }

  Shortlist checked() && {
    tighten_by_screen();
    check(0);
    return std::move(list_);
  }

 private:
  static constexpr Index kGroup = round_up(kDenseStripRows, kLanes<double>), kMostWaiting = 1024;

  struct Suspect {
    T promise, assurance;
    Index row;
  };

  // Keys are computed early only if the screen's own bounds leave many rows in question.
  [[gnu::noinline]] void thin_out() {
    tighten_by_screen();
    if (std::ssize(waiting_) > 4 * (k_ + kGroup)) check(kMostWaiting);
    due_ = std::ssize(waiting_) * 3 / 2 + kGroup;
    if (due_ > kMostWaiting) checkpoint();
  }

  void tighten_by_screen() {
    if (std::ssize(waiting_) <= k_) return;
    const T assurance = cutoff(waiting_, &Suspect::assurance, k_, k_ + k_ / 16);
    list_.holds_enough_within(promises_.largest_key(assurance));
    drop_ruled_out();
  }

  // Checks the k most promising, and then the rest if more than `may_wait` are still in question.
  void check(Index may_wait) {
    if (waiting_.empty()) return;
    const auto panel = queries_.pack(query_);
    if (const Index most = round_up(k_ + k_ / 8, kGroup); std::ssize(waiting_) > most) {
      offer_from(cutoff(waiting_, &Suspect::promise, k_ + k_ / 16, most), *panel);
      list_.settle();
      drop_ruled_out();
      if (std::ssize(waiting_) <= may_wait) return;
    }
    offer_from(-kInfinity<T>, *panel);
  }

  void drop_ruled_out() {
    const T floor = promises_.floor_for(bound());
    Suspect* kept = waiting_.data();
    for (const Suspect suspect : waiting_) {
      *kept = suspect;
      kept += suspect.promise >= floor;
    }
    waiting_.resize(kept - waiting_.data());
  }

  // Moves the rows with at least this promise on to the list.
  void offer_from(T least, Panel<double>& panel) {
    constexpr Index stride = strip_stride<double>(1), most = 16 * kGroup;
    Index rows[most], count = 0;
    alignas(64) double keys[most * stride];
    const auto offer = [&] {
      const Indices some(rows, std::exchange(count, 0));
      panel.compare(reference_, some, keys);
      list_.offer_all(some, keys, stride);
    };
    Suspect* kept = waiting_.data();
    for (const Suspect suspect : waiting_) {
      *kept = suspect;
      rows[count] = suspect.row;
      const bool is_taken = suspect.promise >= least;
      kept += !is_taken;
      if ((count += is_taken) == most) offer();
    }
    waiting_.resize(kept - waiting_.data());
    if (count) offer();
  }

  std::vector<Suspect> waiting_;
  const Rows<double>&reference_, &queries_;
  const Indices query_;
  const Promises<T> promises_;
  const Index k_;
  Index due_ = k_ + k_ / 2 + 1;
  Shortlist list_;
};

}  // namespace kinlearn

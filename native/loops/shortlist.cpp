#include "loops/shortlist.hpp"

#include <algorithm>
#include <numeric>

namespace kinlearn {
namespace {

constexpr Index kMostTracked = 160;

}  // namespace

Shortlist::Shortlist(const Request& request)
    : request_(request),
      tie_(std::pow(kStrictly, -1.01 * request.gauge.power)),
      tracks_keys_(request.k <= kMostTracked),
      smallest_(tracks_keys_ ? request.k : 1),
      entries_(2 * std::min(request.k, std::ssize(request.counts)) + 48) {}

void Shortlist::make_room() {
  prune();
  entries_.resize(std::max(std::ssize(entries_), 2 * size_));
}

void Shortlist::prune() {
  const auto tighten_to = [&](Index place, double factor) {
    std::nth_element(entries_.begin(), entries_.begin() + place, entries_.begin() + size_);
    tighten(entries_[place].key * factor);
  };
  if (!tracks_keys_ && size_ >= request_.k) tighten_to(request_.k - 1, tie_);
  drop_beyond_bound();
  if (size_ > request_.limit) {
    tighten_to(request_.limit - 1, 1);
    size_ = request_.limit;
  }
}

void Shortlist::drop_beyond_bound() {
  const double bound = bound_;
  Entry* kept = entries_.data();
  for (const Entry entry : std::span(entries_).first(size_)) {
    *kept = entry;
    kept += entry.key <= bound;
  }
  size_ = kept - entries_.data();
}

// Puts exactly k entries in order of their keys.
void Shortlist::place_by_rank() {
  Entry unsorted[kMostTracked];
  int next_place[kMostTracked];
  std::copy_n(entries_.begin(), size_, unsorted);
  std::iota(next_place, next_place + size_, 0);
  for (const Entry& entry : std::span(unsorted, size_)) {
    entries_[next_place[smallest_.count_below(entry.key)]++] = entry;
  }
}

void Shortlist::move_to(Neighborhoods& found) {
  prune();
  if (tracks_keys_ && size_ == request_.k) place_by_rank();
  const std::span list(entries_.data(), size_);
  for (Entry& entry : list) entry.key = request_.gauge.distance(entry.key);
  if (!std::is_sorted(list.begin(), list.end())) std::sort(list.begin(), list.end());

  Index size = 0, rows = 0;
  while (size < size_ && rows < request_.k) rows += request_.counts[list[size++].row];
  const double reach = rows < request_.k ? kInfinity<double> : list[size - 1].key;
  while (size < size_ && !(reach < list[size].key * kStrictly)) ++size;

  found.sizes.push_back(size);
  found.reaches.push_back(reach);
  for (const Entry& entry : list.first(size)) {
    found.rows.push_back(entry.row);
    found.distances.push_back(entry.key);
  }
  size_ = 0;
  bound_ = kInfinity<double>;
  smallest_.clear();
}

}  // namespace kinlearn

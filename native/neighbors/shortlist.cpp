#include "neighbors/shortlist.hpp"

#include <algorithm>
#include <numeric>

namespace kinlearn {
namespace {

constexpr Index kMostTracked = 160;

// Insertion sorts buckets up to this size.
constexpr Index kCrowd = 32;

}  // namespace

Shortlist::Shortlist(const Request& request)
    : request_(request),
      tie_(std::pow(kStrictly, -1.01 * request.gauge.power)),
      tracks_keys_(request.k <= kMostTracked),
      smallest_(tracks_keys_ ? request.k : 1),
      entries_(2 * request.typical_size() + 48) {}

void Shortlist::absorb(const Shortlist& other) {
  for (const Entry entry : std::span(other.entries_).first(other.size_)) {
    if (entry.key <= bound_) offer(entry.key, entry.row);
  }
}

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

// Deals the entries into buckets by key, so that few are left to be compared with each other.
void Shortlist::sort() {
  const std::span list(entries_.data(), size_);
  const double per_key = 2 * size_ / bound_;
  if (!(per_key < kInfinity<double>) || per_key == 0) return std::sort(list.begin(), list.end());
  ends_.assign(2 * size_ + 2, 0);
  const auto bucket = [=](const Entry& entry) { return Index(entry.key * per_key); };
  for (const Entry& entry : list) ++ends_[bucket(entry) + 1];
  const bool crowded = std::ranges::max(ends_) > kCrowd;
  std::partial_sum(ends_.begin(), ends_.end(), ends_.begin());
  unsorted_.assign(list.begin(), list.end());
  for (const Entry& entry : unsorted_) list[ends_[bucket(entry)]++] = entry;
  if (crowded) {
    if (!std::is_sorted(list.begin(), list.end())) std::sort(list.begin(), list.end());
    return;
  }
  for (Index i = 1; i < size_; ++i) {
    for (Index j = i; j > 0 && list[j] < list[j - 1]; --j) std::swap(list[j], list[j - 1]);
  }
}

std::optional<double> Shortlist::move_to(Neighborhoods& found) {
  prune();
  if (guess_ < kInfinity<double> && !(bound_ < guess_)) {
    clear();
    return std::nullopt;
  }
  sort();
  const std::span list(entries_.data(), size_);
  for (Entry& entry : list) entry.key = request_.gauge.distance(entry.key);
  // Two keys may give one distance, and then the rows decide.
  if (!std::is_sorted(list.begin(), list.end())) std::sort(list.begin(), list.end());

  while (size_ > 0 && list[size_ - 1].key > radius_) --size_;

  Index size = 0, rows = 0;
  while (size < size_ && rows < request_.k) rows += request_.counts[list[size++].row];
  const double reach = rows < request_.k ? kInfinity<double> : list[size - 1].key;
  while (size < size_ && !(reach < list[size].key * kStrictly)) ++size;

  found.sizes.push_back(size);
  found.reaches.push_back(reach);
  const Index start = std::ssize(found.rows);
  found.rows.resize(start + size);
  found.distances.resize(start + size);
  for (Index i = 0; i < size; ++i) {
    found.rows[start + i] = list[i].row;
    found.distances[start + i] = list[i].key;
  }
  const double bound = bound_;
  clear();
  return bound;
}

void Shortlist::clear() {
  size_ = 0;
  bound_ = guess_ = radius_ = kInfinity<double>;
  smallest_.clear();
}

}  // namespace kinlearn

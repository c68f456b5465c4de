#include "neighbors/shortlist.hpp"

#include <algorithm>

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
      smallest_(tracks_keys_ ? request.k : 1) {}

void Shortlist::offer_all(Indices rows, const double* keys, Index stride) {
  if (size_ + std::ssize(rows) > std::ssize(entries_)) make_room(std::ssize(rows));
  if (tracks_keys_) {
    for (Index i = 0; i < std::ssize(rows); ++i) {
      if (keys[i * stride] <= bound_) offer(keys[i * stride], rows[i]);
    }
    return;
  }
  const double bound = bound_, noise = request_.gauge.noise;
  Entry* next = entries_.data() + size_;
  for (Index i = 0; i < std::ssize(rows); ++i) {
    const double key = keys[i * stride];
    *next = {key > noise ? key : 0, rows[i]};
    next += key <= bound;
  }
  size_ = next - entries_.data();
}

void Shortlist::absorb(const Shortlist& other) {
  for (const Entry entry : std::span(other.entries_).first(other.size_)) {
    if (entry.key <= bound_) offer(entry.key, entry.row);
  }
}

void Shortlist::make_room(Index count) {
  prune();
  const Index wanted = std::max(2 * size_ + count, 2 * request_.typical_size() + 48);
  if (wanted > std::ssize(entries_)) entries_.resize(wanted);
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

// Deals the entries into buckets by key, so that few are left to be compared with each other. In
// many dimensions most keys lie near the bound, so the buckets of a long list narrow towards it.
void Shortlist::sort() {
  const std::span list(entries_.data(), size_);
  const double per_key = 1 / bound_;
  if (!(per_key < kInfinity<double>) || per_key == 0) return std::sort(list.begin(), list.end());
  const Index even = 2 * size_, steep = size_ > 2 * kCrowd ? even : 0;
  ends_.assign(even + steep + 2, 0);
  const auto bucket = [=](const Entry& entry) {
    const double share = entry.key * per_key, squared = share * share, fourth = squared * squared;
    return Index(steep ? (share + fourth * fourth) * even : share * even);
  };
  for (const Entry& entry : list) ++ends_[bucket(entry) + 1];
  Index start = 0, fullest = 0;
  for (Index& end : ends_) {
    fullest = std::max(fullest, end);
    end = start += end;
  }
  unsorted_.assign(list.begin(), list.end());
  for (const Entry& entry : unsorted_) list[ends_[bucket(entry)]++] = entry;
  if (fullest > kCrowd) {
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

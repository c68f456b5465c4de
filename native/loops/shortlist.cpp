#include "loops/shortlist.hpp"

namespace kinlearn {

void Shortlist::make_room() {
  if (!in_order_) prune();
  entries_.resize(std::max(std::ssize(entries_), 2 * size_));
}

void Shortlist::prune() {
  if (size_ < request_.k) return;
  Entry* const first = entries_.data();
  Entry* const kth = first + request_.k - 1;
  std::nth_element(first, kth, first + size_);
  const double last_tied = kth->key * tie_;
  size_ = std::partition(kth, first + size_, [=](Entry e) { return e.key <= last_tied; }) - first;
  tighten(last_tied);
  if (size_ > request_.limit) {
    std::nth_element(kth, first + request_.limit - 1, first + size_);
    size_ = request_.limit;
    tighten(first[size_ - 1].key);
  }
}

void Shortlist::move_to(Neighborhoods& found) {
  if (!in_order_) prune();
  const std::span list(entries_.data(), size_);
  for (Entry& entry : list) entry.key = request_.gauge.distance(entry.key);
  // Even a list in order can fall out of it here, since two keys may give one distance.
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
}

}  // namespace kinlearn

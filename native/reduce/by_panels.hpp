// How a scan for neighbours is shared among threads.
#pragma once

#include "neighbors/shortlist.hpp"
#include "reduce/sweep.hpp"

namespace kinlearn {

// `search(some, rows, deliver)` calls `deliver(list)` for each of some queries in turn, with its
// nearest among some rows. The threads share out the queries or, if those fill only one vector,
// the rows.
template <class T>
std::vector<Neighborhoods> by_panels(const Rows<T>& queries, Indices ids, Indices rows,
                                     const Request& request, int threads, auto search) {
  using Deliver = std::function<void(Shortlist&)>;
  const Index shares = threads_for(queries, rows.size(), threads);
  if (!ids.empty() && std::ssize(ids) <= kStripPadding<T> && shares > 1) {
    const Index share = divide_up(rows.size(), shares);
    std::vector<std::vector<Shortlist>> lists(divide_up(rows.size(), share));
    parallel_for(lists.size(), threads, [&](Index s) {
      const Deliver keep = [&](Shortlist& list) { lists[s].push_back(std::move(list)); };
      search(ids, slice(rows, s * share, share), keep);
    });
    std::vector<Neighborhoods> found(1);
    for (Index c = 0; c < std::ssize(ids); ++c) {
      for (Index s = 1; s < std::ssize(lists); ++s) lists[0][c].absorb(lists[s][c]);
      lists[0][c].move_to(found[0]);
    }
    return found;
  }
  std::vector<Neighborhoods> parts(divide_up(std::ssize(ids), kStripPadding<T>));
  for_each_panel(queries, ids, rows.size(), threads, [&](Index first, Indices some) {
    Neighborhoods found;
    found.reserve(some.size(), request);
    search(some, rows, Deliver([&](Shortlist& list) { list.move_to(found); }));
    parts[first / kStripPadding<T>] = std::move(found);
  });
  return parts;
}

}  // namespace kinlearn

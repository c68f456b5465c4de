#include "reduce/top_k.hpp"

#include "reduce/by_panels.hpp"
#include "reduce/passing.hpp"

namespace kinlearn {

std::vector<Neighborhoods> scan(Side reference, Side queries, const Request& request, int threads) {
  const auto search = [&](Indices some, Indices rows, const auto& deliver) {
    std::vector<Shortlist> lists(some.size(), Shortlist(request));
    // Padding gets a bound that no value passes.
    std::vector<double> bounds(strip_stride<double>(some.size()), std::nan(""));
    for (Index c = 0; c < std::ssize(some); ++c) {
      lists[c].end_at(request.radius(some[c]));
      bounds[c] = lists[c].bound();
    }
    Passing<double> passing;
    sweep(reference.rows, rows, queries.rows, some, [&](Index top, auto strip) {
      passing.for_each(
          strip.rows, strip.columns,
          [strip, limits = bounds.data()](Index r, Index c) {
            return lanes_at_least(load(limits + c), load(strip[r] + c));
          },
          [&](Index r, Index c) {
            if (strip[r][c] <= bounds[c]) lists[c].offer(strip[r][c], rows[top + r]);
            bounds[c] = lists[c].bound();
          });
    });
    std::ranges::for_each(lists, deliver);
  };
  return by_panels(queries.rows, queries.ids, reference.ids, request, threads, search);
}

std::vector<Neighborhoods> scan_candidates(const Rows<double>& reference,
                                           Matrix<const Index> candidates, Side queries,
                                           const Request& request, int threads) {
  constexpr Index kQueriesPerTask = 64;
  std::vector<Neighborhoods> parts(divide_up(candidates.rows, kQueriesPerTask));
  threads = threads_for(reference, 4.0 * candidates.rows * candidates.columns, threads);
  parallel_for(parts.size(), threads, [&](Index task) {
    Shortlist list(request);
    const Index end = std::min(candidates.rows, (task + 1) * kQueriesPerTask);
    for (Index q = task * kQueriesPerTask; q < end; ++q) {
      const Indices own(candidates[q], candidates.columns);
      list.end_at(request.radius(queries.ids[q]));
      sweep(reference, own, queries.rows, queries.ids.subspan(q, 1), [&](Index top, auto strip) {
        for (Index r = 0; r < strip.rows; ++r) {
          if (strip[r][0] <= list.bound()) list.offer(strip[r][0], own[top + r]);
        }
      });
      list.move_to(parts[task]);
    }
  });
  return parts;
}

}  // namespace kinlearn

#include "reduce/top_k.hpp"

#include "neighbors/shortlist.hpp"
#include "reduce/sweep.hpp"

namespace kinlearn {
namespace {

// Calls `take(r, c)` wherever `passes(r, values, limits)` is true in a strip. That is seldom, so
// a whole column of vectors shares one branch.
template <class T>
void for_each_passing(Matrix<const T> strip, const T* limits, auto passes, auto take) {
  for (Index c = 0; c < strip.columns; c += kLanes<T>) {
    const auto passing = [&](Index r) { return passes(r, load(strip[r] + c), load(limits + c)); };
    Mask<T> any{};
#pragma GCC unroll 4
    for (Index r = 0; r < strip.rows; ++r) any |= passing(r);
    if (!true_lanes(any)) continue;
    for (Index r = 0; r < strip.rows; ++r) {
      for (unsigned lanes = true_lanes(passing(r)); lanes; lanes &= lanes - 1) {
        take(r, c + std::countr_zero(lanes));
      }
    }
  }
}

// Padding gets a limit that no value passes.
template <class T, class List>
std::vector<T> initial_limits(const std::vector<List>& lists, auto limit_of) {
  std::vector<T> limits(strip_stride<T>(lists.size()), std::numeric_limits<T>::quiet_NaN());
  std::ranges::transform(lists, limits.begin(), limit_of);
  return limits;
}

Neighborhoods finished(std::vector<Shortlist> lists, const Request& request) {
  Neighborhoods found;
  found.reserve(lists.size(), request);
  for (Shortlist& list : lists) list.move_to(found);
  return found;
}

// `search(some, rows)` gives the lists of some queries among some rows. The threads share out the
// queries or, if those fill only one vector, the rows.
template <class T>
std::vector<Neighborhoods> by_panels(const Rows<T>& queries, Indices ids, Indices rows,
                                     const Request& request, int threads, auto search) {
  const Index shares = threads_for(queries, rows.size(), threads);
  if (!ids.empty() && std::ssize(ids) <= kStripPadding<T> && shares > 1) {
    const Index share = divide_up(rows.size(), shares);
    std::vector<std::vector<Shortlist>> lists(divide_up(rows.size(), share));
    parallel_for(lists.size(), threads,
                 [&](Index s) { lists[s] = search(ids, slice(rows, s * share, share)); });
    for (Index s = 1; s < std::ssize(lists); ++s) {
      for (Index c = 0; c < std::ssize(ids); ++c) lists[0][c].absorb(lists[s][c]);
    }
    return {finished(std::move(lists[0]), request)};
  }
  std::vector<Neighborhoods> parts(divide_up(std::ssize(ids), kStripPadding<T>));
  for_each_panel(queries, ids, rows.size(), threads, [&](Index first, Indices some) {
    parts[first / kStripPadding<T>] = finished(search(some, rows), request);
  });
  return parts;
}

// One query's rows that passed the screen. They wait, because most will be ruled out by better
// ones before their keys need computing.
template <class T>
class Suspects {
 public:
  Suspects(const Rows<double>& reference, const Rows<double>& queries, Indices query,
           const Screen<T>& screen, const Request& request)
      : reference_(reference),
        queries_(queries),
        query_(query),
        offset_(screen.queries.offsets[query[0]]),
        scale_(screen.scale),
        k_(request.k),
        // Within a radius, few rows pass that will later be ruled out.
        left_waiting_(request.radii.empty() ? 0 : kMostWaiting),
        list_(request) {
    list_.end_at(request.radius(query[0]));
    raise_floor();
  }

  // A row's promise is its sketch value less its offset. None below this floor can enter the list.
  T floor() const { return floor_; }

  void add(T promise, Index row) {
    waiting_.push_back({promise, row});
    if (std::ssize(waiting_) >= 2 * (left_waiting_ + k_) + kGroup) check(kMostWaiting);
  }

  Shortlist checked() && {
    check(0);
    return std::move(list_);
  }

 private:
  static constexpr Index kGroup = 16, kMostWaiting = 1024;

  struct Suspect {
    T promise;
    Index row;
  };

  // Checks the k most promising, and more until no more than `may_wait` are still in question.
  void check(Index may_wait) {
    if (waiting_.empty()) return;
    const auto panel = queries_.pack(query_);
    Index count = k_;
    do {
      count = std::min(round_up(count, kGroup), std::ssize(waiting_));
      const auto best = waiting_.end() - count;
      std::ranges::nth_element(waiting_, best, {}, &Suspect::promise);
      offer(*panel, std::span(best, count));
      Index kept = 0;
      for (const Suspect suspect : std::span(waiting_.begin(), best)) {
        waiting_[kept] = suspect;
        kept += suspect.promise >= floor_;
      }
      waiting_.resize(kept);
      count = kept / 3 + 1;
    } while (std::ssize(waiting_) > may_wait);
    left_waiting_ = std::ssize(waiting_);
    if (left_waiting_ > kMostWaiting / 2) checkpoint();
  }

  void offer(Panel<double>& panel, std::span<const Suspect> group) {
    constexpr Index stride = strip_stride<double>(1), most = 4 * kGroup;
    Index rows[most];
    alignas(64) double keys[most * stride];
    for (Index first = 0; first < std::ssize(group); first += most) {
      const auto some = slice(group, first, most);
      std::ranges::transform(some, rows, &Suspect::row);
      panel.compare(reference_, {rows, some.size()}, keys);
      for (Index i = 0; i < std::ssize(some); ++i) {
        if (keys[i * stride] <= list_.bound()) list_.offer(keys[i * stride], rows[i]);
      }
    }
    list_.settle();
    raise_floor();
  }

  void raise_floor() {
    const double floor = offset_ - scale_ * list_.bound();
    // Rounding keeps order, so a promise at or above the exact floor is at or above this one.
    floor_ = floor >= std::numeric_limits<T>::lowest() ? T(floor) : -kInfinity<T>;
  }

  const Rows<double>&reference_, &queries_;
  const Indices query_;
  const double offset_, scale_;
  const Index k_;
  Index left_waiting_;
  Shortlist list_;
  std::vector<Suspect> waiting_;
  T floor_ = -kInfinity<T>;
};

}  // namespace

std::vector<Neighborhoods> scan(Side reference, Side queries, const Request& request, int threads) {
  const auto search = [&](Indices some, Indices rows) {
    std::vector<Shortlist> lists(some.size(), Shortlist(request));
    for (Index c = 0; c < std::ssize(some); ++c) lists[c].end_at(request.radius(some[c]));
    std::vector<double> bounds = initial_limits<double>(lists, &Shortlist::bound);
    sweep(reference.rows, rows, queries.rows, some, [&](Index top, auto strip) {
      for_each_passing(
          strip, bounds.data(), [](Index, auto keys, auto limits) { return keys <= limits; },
          [&](Index r, Index c) {
            lists[c].offer(strip[r][c], rows[top + r]);
            bounds[c] = lists[c].bound();
          });
    });
    return lists;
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

template <class T>
std::vector<Neighborhoods> screened_scan(Side reference, Side queries, const Screen<T>& screen,
                                         const Request& request, int threads) {
  const Rows<T>& sketches = screen.queries.rows;
  const auto search = [&](Indices some, Indices ids) {
    std::vector<Suspects<T>> suspects;
    suspects.reserve(some.size());
    for (const Index& id : some) {
      suspects.emplace_back(reference.rows, queries.rows, Indices(&id, 1), screen, request);
    }
    std::vector<T> floors = initial_limits<T>(suspects, &Suspects<T>::floor), offsets;
    sweep(screen.reference.rows, ids, sketches, some, [&](Index top, auto strip) {
      const Indices rows = ids.subspan(top, strip.rows);
      offsets.resize(strip.rows);
      for (Index r = 0; r < strip.rows; ++r) offsets[r] = screen.reference.offsets[rows[r]];
      for_each_passing(
          strip, floors.data(),
          [&](Index r, auto values, auto limits) { return values - offsets[r] >= limits; },
          [&](Index r, Index c) {
            suspects[c].add(strip[r][c] - offsets[r], rows[r]);
            floors[c] = suspects[c].floor();
          });
    });
    std::vector<Shortlist> lists;
    lists.reserve(some.size());
    for (Suspects<T>& each : suspects) lists.push_back(std::move(each).checked());
    return lists;
  };
  return by_panels(sketches, queries.ids, reference.ids, request, threads, search);
}

template std::vector<Neighborhoods> screened_scan(Side, Side, const Screen<float>&, const Request&,
                                                  int);
template std::vector<Neighborhoods> screened_scan(Side, Side, const Screen<double>&, const Request&,
                                                  int);

}  // namespace kinlearn

// A scan in which cheap bounds rule out most pairs before their keys are computed.
#include "neighbors/suspects.hpp"
#include "reduce/by_panels.hpp"
#include "reduce/passing.hpp"
#include "reduce/top_k.hpp"

namespace kinlearn {
namespace {

// The queries that share the rows which a coarse screen lets through. They fill a narrow tile.
constexpr Index kBand = std::max(kStripPadding<float>, 2 * kLanes<float>);

// A screen, set up for some queries.
template <class T>
class Sieve {
 public:
  // The promises of some rows, for every query.
  struct Strip {
    Matrix<const T> values;
    const T *offsets, *floors;
    T gain;

    T promise(Index r, Index c) const {
      return multiply_add(broadcast(gain), broadcast(values[r][c]), broadcast(-offsets[r]))[0];
    }

    Vec<T> promises(Index r, Index c) const {
      return multiply_add(broadcast(gain), load(values[r] + c), broadcast(-offsets[r]));
    }

    unsigned passing(Index r, Index c) const {
      return lanes_at_least(promises(r, c), load(floors + c));
    }

    unsigned any_passing(Index c) const {
      Vec<T> best = broadcast(-kInfinity<T>);
#pragma GCC unroll 4
      for (Index r = 0; r < values.rows; ++r) best = max(promises(r, c), best);
      return lanes_at_least(best, load(floors + c));
    }
  };

  Sieve(const Screen<T>& screen, Indices queries)
      : screen_(screen),
        queries_(queries),
        stride_(strip_stride<T>(queries.size())),
        least_height_(screen.reference.rows.workload().strip_rows),
        height_(std::min(kRun, least_height_ * divide_up(kFullStride, stride_))),
        panel_(screen.queries.rows.pack(queries)),
        values_(height_ * stride_),
        floors_(stride_, std::numeric_limits<T>::quiet_NaN()) {}  // Padding never passes.

  // From now on, rules out what it can show to have a larger key.
  void tighten(Index c, double key) { floors_[c] = Promises(screen_, queries_[c]).floor_for(key); }

  // Calls `use(rows, strip)` for a few of the rows at a time. The first strips are short, because
  // floors then rise quickly.
  void sweep(Indices ids, auto use) {
    while (!ids.empty()) {
      const Indices rows = slice(ids, 0, std::min(height_, ++done_ * least_height_));
      ids = ids.subspan(rows.size());
      T offsets[kRun];
      std::ranges::transform(rows, offsets, [&](Index r) { return screen_.reference.offsets[r]; });
      panel_->compare(screen_.reference.rows, rows, values_.data());
      const Matrix<const T> values{values_.data(), std::ssize(rows), stride_};
      use(rows, Strip{values, offsets, floors_.data(), T(screen_.gain)});
      if (done_ % kStripsPerCheckpoint == 0) checkpoint();
    }
  }

 private:
  // A narrower strip may be taller, and still stay in the first-level cache.
  static constexpr Index kFullStride = 256;
  static constexpr Index kStripsPerCheckpoint = 64;

  const Screen<T>& screen_;
  const Indices queries_;
  const Index stride_, least_height_, height_;
  std::unique_ptr<Panel<T>> panel_;
  Buffer<T> values_;
  std::vector<T> floors_;
  Index done_ = 0;
};

// The search of some queries, behind the fine screen.
template <class T>
class FineSearch {
 public:
  FineSearch(const Rows<double>& reference, Side queries, const Screen<T>& screen,
             const Request& request)
      : sieve_(screen, queries.ids), spans_(screen.reference.spans) {
    suspects_.reserve(queries.ids.size());
    for (Index c = 0; c < std::ssize(queries.ids); ++c) {
      const Indices query = queries.ids.subspan(c, 1);
      suspects_.emplace_back(reference, queries.rows, query, Promises(screen, query[0]), request);
      sieve_.tighten(c, bound(c));
    }
  }

  Index size() const { return std::ssize(suspects_); }
  double bound(Index c) const { return suspects_[c].bound(); }

  void meet(Indices ids) {
    sieve_.sweep(ids, [&](Indices rows, const typename Sieve<T>::Strip strip) {
      passing_.for_each(
          strip.values.rows, strip.values.columns,
          [=](Index r, Index c) { return strip.passing(r, c); },
          [&](Index r, Index c) {
            const Index row = rows[r];
            if (suspects_[c].add(strip.promise(r, c), spans_[row], row))
              sieve_.tighten(c, bound(c));
          });
    });
  }

  void finish(auto deliver) {
    for (Suspects<T>& each : suspects_) {
      Shortlist list = std::move(each).checked();
      deliver(list);
    }
  }

 private:
  Sieve<T> sieve_;
  std::span<const T> spans_;
  std::vector<Suspects<T>> suspects_;
  Passing<T> passing_;
};

// Cuts rows into runs, and sorts those by how near their middle row seems to any of the queries.
// The bounds are then tight before most rows are met.
std::vector<Indices> nearest_runs_first(Sieve<float>& coarse, Index queries, Indices ids) {
  std::vector<Index> middles;
  for (Index first = 0; first < std::ssize(ids); first += kRun) {
    middles.push_back(ids[std::min(first + kRun / 2, std::ssize(ids) - 1)]);
  }
  for (Index c = 0; c < queries; ++c) coarse.tighten(c, 0);
  std::vector<std::pair<float, Index>> gaps;
  coarse.sweep(middles, [&](Indices rows, const Sieve<float>::Strip strip) {
    for (Index r = 0; r < std::ssize(rows); ++r) {
      Vec<float> least = broadcast(kInfinity<float>);
      for (Index c = 0; c < strip.values.columns; c += kLanes<float>) {
        least = min(load(strip.floors + c) - strip.promises(r, c), least);
      }
      gaps.emplace_back(lowest_lane(least), std::ssize(gaps));
    }
  });
  std::ranges::sort(gaps);
  std::vector<Indices> runs;
  for (const auto& [gap, run] : gaps) runs.push_back(slice(ids, run * kRun, kRun));
  return runs;
}

// A band of queries, and the rows that the coarse screen could not rule out for all of them.
template <class T>
struct Band {
  Index first;  // the place of its first query in the panel
  FineSearch<T> search;
  std::array<Index, 2 * kRun> rows = {};
  Index n_rows = 0;

  void keep_passing(Indices ids, const Sieve<float>::Strip strip) {
    const Index right = std::min(first + kBand, strip.values.columns) - kLanes<float>;
    const auto column = [&](Index v) { return std::min(first + v * kLanes<float>, right); };
    constexpr Index vectors = kBand / kLanes<float>;
    // Near rows come together, so most strips have none for the band.
    unsigned any = 0;
    for (Index v = 0; v < vectors; ++v) any |= strip.any_passing(column(v));
    if (!any) return;
    Index count = n_rows;
    for (Index r = 0; r < std::ssize(ids); ++r) {
      unsigned passing = 0;
      for (Index v = 0; v < vectors; ++v) passing |= strip.passing(r, column(v));
      rows[count] = ids[r];
      count += passing != 0;
    }
    n_rows = count;
  }

  // Searches the first rows, and passes the bounds that this gives on to the coarse screen.
  void search_rows(Index count, Sieve<float>& coarse) {
    search.meet(std::span(rows).first(count));
    std::shift_left(rows.begin(), rows.begin() + n_rows, count);
    n_rows -= count;
    for (Index c = 0; c < search.size(); ++c) coarse.tighten(first + c, search.bound(c));
  }
};

template <class T>
void search_in_bands(Side reference, Side queries, const Screen<T>& fine,
                     const Screen<float>& coarse, const Request& request, auto deliver) {
  Sieve<float> sieve(coarse, queries.ids);
  const auto runs = nearest_runs_first(sieve, queries.ids.size(), reference.ids);
  std::vector<Band<T>> bands;
  for (Index first = 0; first < std::ssize(queries.ids); first += kBand) {
    const Side some{queries.rows, slice(queries.ids, first, kBand)};
    bands.push_back({first, FineSearch<T>(reference.rows, some, fine, request)});
    bands.back().search_rows(0, sieve);
  }
  for (const Indices run : runs) {
    sieve.sweep(run, [&](Indices rows, const Sieve<float>::Strip strip) {
      for (Band<T>& band : bands) band.keep_passing(rows, strip);
    });
    for (Band<T>& band : bands) {
      if (band.n_rows >= kRun) band.search_rows(kRun, sieve);
    }
  }
  for (Band<T>& band : bands) {
    band.search_rows(band.n_rows, sieve);
    band.search.finish(deliver);
  }
}

}  // namespace

template <class T>
std::vector<Neighborhoods> screened_scan(Side reference, Side queries, const Screen<T>& fine,
                                         const Screen<float>* coarse, const Request& request,
                                         int threads) {
  const auto search = [&](Indices some, Indices rows, const auto& deliver) {
    const Side panel{queries.rows, some};
    if (coarse) {
      return search_in_bands({reference.rows, rows}, panel, fine, *coarse, request, deliver);
    }
    FineSearch<T> whole(reference.rows, panel, fine, request);
    whole.meet(rows);
    whole.finish(deliver);
  };
  return by_panels(fine.queries.rows, queries.ids, reference.ids, request, threads, search);
}

template std::vector<Neighborhoods> screened_scan(Side, Side, const Screen<float>&,
                                                  const Screen<float>*, const Request&, int);
template std::vector<Neighborhoods> screened_scan(Side, Side, const Screen<double>&,
                                                  const Screen<float>*, const Request&, int);

}  // namespace kinlearn

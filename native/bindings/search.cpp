// Neighbour search. Each search returns the arrays of a `Neighborhoods`, in the order declared.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/unique_ptr.h>

#include "bindings/arrays.hpp"
#include "bindings/bind.hpp"
#include "neighbors/distinct.hpp"
#include "neighbors/ordering.hpp"
#include "neighbors/projection.hpp"
#include "reduce/top_k.hpp"
#include "simd/buffer.hpp"
#include "threads.hpp"
#include "tree/kd_tree.hpp"

namespace kinlearn {
namespace {

using Parts = std::vector<Neighborhoods>;

// The loops read `counts` without the GIL, so this holds on to the array.
struct HeldRequest {
  Index k, limit;
  IndexArray counts;
  Gauge gauge;
  Array1<const double> radii;

  Request for_rows(Index size, Index queries) const {
    require(size > 0, "there are no rows to search");
    require(1 <= k && k <= limit && limit <= Index{1} << 48, "k must lie between 1 and the limit");
    require(gauge.power >= 1 && gauge.factor > 0 && gauge.noise >= 0, "the gauge is out of range");
    return {k, limit, view(counts, size), gauge, view(radii, radii.size() ? queries : 0)};
  }
};

template <class T>
auto to_numpy(Buffer<T> items, std::size_t size) {
  auto* const held = new Buffer<T>(std::move(items));
  const nb::capsule owner(held, [](void* own) noexcept { delete static_cast<Buffer<T>*>(own); });
  return nb::ndarray<nb::numpy, T, nb::ndim<1>>(held->data(), {size}, owner);
}

// Runs a search, and joins its parts.
nb::tuple run(int threads, auto search) {
  Buffer<Index> sizes, rows;
  Buffer<double> reaches, distances;
  std::vector<Index> lists{0}, entries{0};
  {
    const nb::gil_scoped_release released;
    const Parts parts = search();
    for (const Neighborhoods& part : parts) {
      lists.push_back(lists.back() + part.sizes.size());
      entries.push_back(entries.back() + part.rows.size());
    }
    sizes = Buffer<Index>(lists.back()), reaches = Buffer<double>(lists.back());
    rows = Buffer<Index>(entries.back()), distances = Buffer<double>(entries.back());
    parallel_for(parts.size(), threads_for(8.0 * entries.back(), threads), [&](Index p) {
      std::ranges::copy(parts[p].sizes, sizes.data() + lists[p]);
      std::ranges::copy(parts[p].reaches, reaches.data() + lists[p]);
      std::ranges::copy(parts[p].rows, rows.data() + entries[p]);
      std::ranges::copy(parts[p].distances, distances.data() + entries[p]);
    });
  }
  return nb::make_tuple(
      to_numpy(std::move(sizes), lists.back()), to_numpy(std::move(reaches), lists.back()),
      to_numpy(std::move(rows), entries.back()), to_numpy(std::move(distances), entries.back()));
}

template <class T>
void distinct(const IndexArray& offsets, const Array1<const T>& values, const Array1<Index>& out,
              int threads) {
  const auto rows = ragged(offsets, view(values));
  number_distinct(rows, view(out, rows.size()), threads);
}

Side side(const Rows<double>& rows, const IndexArray& ids) {
  return {rows, indices_below(ids, rows.size())};
}

nb::tuple plain(const Rows<double>& reference, const IndexArray& ids, const Rows<double>& queries,
                const IndexArray& columns, const HeldRequest& request, int threads) {
  require_comparable(reference, queries);
  return run(threads, [&] {
    return scan(side(reference, ids), side(queries, columns),
                request.for_rows(reference.size(), queries.size()), threads);
  });
}

nb::tuple among(const Rows<double>& reference, const Array2<const Index>& candidates,
                const Rows<double>& queries, const IndexArray& columns, const HeldRequest& request,
                int threads) {
  require_comparable(reference, queries);
  require_below({candidates.data(), candidates.size()}, reference.size());
  return run(threads, [&] {
    return scan_candidates(reference, view(candidates, columns.size(), candidates.shape(1)),
                           side(queries, columns),
                           request.for_rows(reference.size(), queries.size()), threads);
  });
}

// Rows, offsets, spans, gain and stretch. Both sides of a screen have the same last two.
template <class T>
using HeldSketch = std::tuple<const Rows<T>&, Array1<const T>, Array1<const T>, double, double>;

// The sketch of the rows, that of the queries, and the scale.
template <class T>
using HeldScreen = std::tuple<HeldSketch<T>, HeldSketch<T>, double>;

template <class T>
Sketch<T> sketch_for(const HeldSketch<T>& held, Index size) {
  const auto& [rows, offsets, spans, gain, stretch] = held;
  require(rows.size() == size, "every row needs a sketch");
  return {rows, view(offsets, size), view(spans, size)};
}

template <class T>
Screen<T> screen_for(const HeldScreen<T>& held, Index n_rows, Index n_queries) {
  const auto& [own, other, scale] = held;
  const auto& [rows, offsets, spans, gain, stretch] = own;
  require_comparable(rows, std::get<0>(other));
  return {sketch_for(own, n_rows), sketch_for(other, n_queries), gain, stretch, scale};
}

template <class T>
nb::tuple screened(const Rows<double>& reference, const IndexArray& ids,
                   const Rows<double>& queries, const IndexArray& columns,
                   const HeldScreen<T>& held_fine,
                   const std::optional<HeldScreen<float>>& held_coarse, const HeldRequest& request,
                   int threads) {
  require_comparable(reference, queries);
  require(reference.workload().threaded, "only native rows can be screened");
  const Screen<T> fine = screen_for(held_fine, reference.size(), queries.size());
  std::optional<Screen<float>> coarse;
  if (held_coarse) coarse.emplace(screen_for(*held_coarse, reference.size(), queries.size()));
  return run(threads, [&] {
    return screened_scan(side(reference, ids), side(queries, columns), fine,
                         coarse ? &*coarse : nullptr,
                         request.for_rows(reference.size(), queries.size()), threads);
  });
}

void along_axes(const Source& rows, const Array1<const double>& centre, double scale,
                const Array2<const float>& axes, const Array2<float>& out,
                const Array1<double>& norms, int threads) {
  const Index count = axes.shape(0);
  require(axes.size() > 0, "a projection needs at least one axis and one column");
  project(rows, view(centre, rows.columns()), scale, view(axes, count, rows.columns()),
          view(out, rows.rows, count), view(norms, rows.rows), threads);
}

void order_points(const Array2<const float>& points, Index leaf, const Array1<Index>& out,
                  int threads) {
  require(1 <= leaf && leaf <= 1 << 20, "the size of a leaf is out of range");
  order_by_halves(view(points), leaf, view(out, points.shape(0)), threads);
}

void make_tree(KdTree* tree, const Array2<const double>& points, Measure measure, double p,
               int threads) {
  require(points.size() > 0, "a tree needs at least one row and one column");
  require(measure == Measure::squared_euclidean || measure == Measure::manhattan ||
              measure == Measure::chebyshev || measure == Measure::minkowski,
          "a tree needs a Minkowski distance");
  require(std::none_of(points.data(), points.data() + points.size(),
                       [](double value) { return value != value; }),
          "a tree cannot hold NaN");
  new (tree) KdTree(build_tree(view(points), measure, p, threads));
}

Matrix<const double> queries_for(const KdTree& tree, const Array2<const double>& queries) {
  return view(queries, queries.shape(0), tree.columns);
}

void bind_tree(nb::module_& module) {
  using Queries = const Array2<const double>&;
  nb::class_<KdTree>(module, "KdTree")
      .def("__init__", &make_tree, "points"_a, "measure"_a, "p"_a, "threads"_a, WithoutGil())
      .def(
          "locate",
          [](const KdTree& tree, Queries queries, const Array1<Index>& out, int threads) {
            locate(tree, queries_for(tree, queries), view(out, queries.shape(0)), threads);
          },
          "queries"_a, "out"_a.noconvert(), "threads"_a, WithoutGil())
      .def("search",
           [](const KdTree& tree, Queries queries, const IndexArray& ids,
              const HeldRequest& request, int threads) {
             return run(threads, [&] {
               return search(tree, queries_for(tree, queries), indices_below(ids, queries.shape(0)),
                             request.for_rows(std::ssize(tree.rows), queries.shape(0)), threads);
             });
           })
      .def(
          "count_leaves",
          [](const KdTree& tree, Queries queries, const IndexArray& ids,
             const HeldRequest& request) {
            return count_leaves(tree, queries_for(tree, queries),
                                indices_below(ids, queries.shape(0)),
                                request.for_rows(std::ssize(tree.rows), queries.shape(0)));
          },
          WithoutGil());
}

}  // namespace

void bind_search(nb::module_& module) {
  module.attr("STRICTLY") = kStrictly;
  module.attr("ROWS_PER_RUN") = kRun;
  nb::class_<HeldRequest>(module, "Request")
      .def(
          "__init__",
          [](HeldRequest* request, Index k, Index limit, IndexArray counts, double power,
             double factor, double noise, Array1<const double> radii) {
            new (request) HeldRequest{k, limit, counts, {power, factor, noise}, radii};
          },
          "k"_a, "limit"_a, "counts"_a, "power"_a, "factor"_a, "noise"_a, "radii"_a);
  bind_tree(module);
  module.def("scan", &plain);
  module.def("scan_candidates", &among);
  const auto bind_screened = [&](auto scan) {
    module.def("screened_scan", scan, "reference"_a, "ids"_a, "queries"_a, "columns"_a, "fine"_a,
               "coarse"_a.none(), "request"_a, "threads"_a);
  };
  bind_screened(&screened<float>);
  bind_screened(&screened<double>);
  const auto out = "out"_a.noconvert();
  module.def("order_by_halves", &order_points, "points"_a, "leaf"_a, out, "threads"_a,
             WithoutGil());
  module.def("project", &along_axes, "rows"_a, "centre"_a, "scale"_a, "axes"_a, out,
             "norms"_a.noconvert(), "threads"_a, WithoutGil());
  module.def("number_distinct", &distinct<double>, "offsets"_a, "values"_a, out, "threads"_a,
             WithoutGil());
  module.def("number_distinct", &distinct<float>, "offsets"_a, "values"_a, out, "threads"_a,
             WithoutGil());
}

}  // namespace kinlearn

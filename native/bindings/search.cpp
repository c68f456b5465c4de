// Neighbour search. Each search returns the arrays of a `Neighborhoods`, in the order declared.
#include <nanobind/stl/unique_ptr.h>

#include "bindings/arrays.hpp"
#include "bindings/bind.hpp"
#include "neighbors/distinct.hpp"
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

template <class T>
nb::tuple screened(const Rows<double>& reference, const IndexArray& ids,
                   const Rows<double>& queries, const IndexArray& columns,
                   const Rows<T>& reference_sketch, const Array1<const T>& reference_offsets,
                   const Rows<T>& query_sketch, const Array1<const T>& query_offsets, double scale,
                   const HeldRequest& request, int threads) {
  require_comparable(reference, queries);
  require_comparable(reference_sketch, query_sketch);
  require(reference_sketch.size() == reference.size() && query_sketch.size() == queries.size(),
          "every row needs a sketch");
  require(reference.workload().threaded, "only native rows can be screened");
  const Screen<T> screen{{reference_sketch, view(reference_offsets, reference.size())},
                         {query_sketch, view(query_offsets, queries.size())},
                         scale};
  return run(threads, [&] {
    return screened_scan(side(reference, ids), side(queries, columns), screen,
                         request.for_rows(reference.size(), queries.size()), threads);
  });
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
  module.def("screened_scan", &screened<float>);
  module.def("screened_scan", &screened<double>);
  const auto out = "out"_a.noconvert();
  module.def("number_distinct", &distinct<double>, "offsets"_a, "values"_a, out, "threads"_a,
             WithoutGil());
  module.def("number_distinct", &distinct<float>, "offsets"_a, "values"_a, out, "threads"_a,
             WithoutGil());
}

}  // namespace kinlearn

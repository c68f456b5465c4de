// The reducers that store and sum. They write into arrays that the caller made.
#include "reduce/reducers.hpp"

#include <nanobind/stl/unique_ptr.h>

#include <numeric>
#include <vector>

#include "bindings/arrays.hpp"
#include "bindings/bind.hpp"
#include "reduce/duels.hpp"
#include "rows/engine.hpp"
#include "tally.hpp"

namespace kinlearn {
namespace {

template <class T>
void block(const Rows<T>& reference, const IndexArray& ids, const Rows<T>& queries,
           const IndexArray& columns, const Array2<T>& out, int threads) {
  require_comparable(reference, queries);
  store_block(reference, indices_below(ids, reference.size()), queries,
              indices_below(columns, queries.size()), view(out, ids.size(), columns.size()),
              threads);
}

template <class T>
void square(const Rows<T>& rows, const Array2<T>& out, int threads) {
  require_comparable(rows, rows);
  std::vector<Index> all(rows.size());
  std::iota(all.begin(), all.end(), 0);
  store_square(rows, all, view(out, rows.size(), rows.size()), threads);
}

template <class T>
RowsPointer<T> squares(const Rows<T>& rows, const IndexArray& offsets, const IndexArray& ids,
                       const Array1<T>& memory, int threads) {
  require_comparable(rows, rows);
  return stored_squares(rows, ragged(offsets, indices_below(ids, rows.size())), view(memory),
                        threads);
}

template <class T>
void diagonal(const Rows<T>& rows, const Array1<T>& out, int threads) {
  require_comparable(rows, rows);
  store_diagonal(rows, view(out, rows.size()), threads);
}

template <class T>
void shared(const Rows<T>& reference, const IndexArray& offsets, const Array2<const T>& values,
            const Array2<const Index>& sums, const Array1<const double>& starts,
            const Rows<T>& queries, const Array2<double>& out, int threads) {
  require_comparable(reference, queries);
  const Index count = starts.size(), runs = Index(offsets.size()) - 1;
  const Weights<T> weights{offsets_to(offsets, reference.size()),
                           view(values, reference.size(), values.shape(1)),
                           view(sums, runs, sums.shape(1))};
  require(runs > 0 && 0 < weights.sums.columns && weights.sums.columns <= weights.values.columns,
          "every sum needs weights");
  require_below({sums.data(), sums.size()}, count);
  shared_sums(reference, weights, view(starts), queries, view(out, count, queries.size()), threads);
}

template <class T>
void symmetric(const Rows<T>& rows, const IndexArray& offsets, const IndexArray& ids,
               const Array1<const double>& weights, const Array1<double>& out, int threads) {
  require_comparable(rows, rows);
  symmetric_sums(rows, ragged(offsets, indices_below(ids, rows.size())), view(weights, ids.size()),
                 view(out, ids.size()), threads);
}

void duels(const Array2<const double>& values, const Array2<double>& wins,
           const Array2<double>& sums, const Array2<double>& least, int threads) {
  const Index classes = wins.shape(0), count = wins.shape(1);
  tally_duels(view(values, classes * (classes - 1) / 2, count), view(wins),
              view(sums, classes, count), view(least, classes, count), threads);
}

template <class T>
void separate(const Rows<T>& rows, const IndexArray& source_offsets, const IndexArray& sources,
              const Array1<const double>& weights, const IndexArray& target_offsets,
              const IndexArray& targets, const Array1<double>& out, int threads) {
  require_comparable(rows, rows);
  require(source_offsets.size() == target_offsets.size(), "each sum needs sources and targets");
  separate_sums(rows, ragged(source_offsets, indices_below(sources, rows.size())),
                view(weights, sources.size()),
                ragged(target_offsets, indices_below(targets, rows.size())),
                view(out, targets.size()), threads);
}

template <class T>
void bind_precision(nb::module_& module) {
  const auto out = "out"_a.noconvert();
  module.def("store_block", &block<T>, "reference"_a, "ids"_a, "queries"_a, "columns"_a, out,
             "threads"_a, WithoutGil());
  module.def("store_square", &square<T>, "rows"_a, out, "threads"_a, WithoutGil());
  module.def("stored_squares", &squares<T>, "rows"_a, "offsets"_a, "ids"_a, "memory"_a.noconvert(),
             "threads"_a, nb::keep_alive<0, 4>(), WithoutGil());
  module.def("store_diagonal", &diagonal<T>, "rows"_a, out, "threads"_a, WithoutGil());
  module.def("shared_sums", &shared<T>, "reference"_a, "offsets"_a, "values"_a, "sums"_a,
             "starts"_a, "queries"_a, out, "threads"_a, WithoutGil());
  module.def("symmetric_sums", &symmetric<T>, "rows"_a, "offsets"_a, "ids"_a, "weights"_a, out,
             "threads"_a, WithoutGil());
  module.def("separate_sums", &separate<T>, "rows"_a, "source_offsets"_a, "sources"_a, "weights"_a,
             "target_offsets"_a, "targets"_a, out, "threads"_a, WithoutGil());
}

nb::dict work_done() {
  nb::dict totals;
  const char* const names[] = {"int8", "int16", "float32", "float64"};
  for (std::size_t i = 0; i < std::size(names); ++i) totals[names[i]] = tally.values[i].load();
  totals["shared_nanoseconds"] = tally.shared_nanoseconds.load();
  return totals;
}

}  // namespace

void bind_reducers(nb::module_& module) {
  bind_precision<float>(module);
  bind_precision<double>(module);
  module.def("tally_duels", &duels, "values"_a, "wins"_a.noconvert(), "sums"_a.noconvert(),
             "least"_a.noconvert(), "threads"_a, WithoutGil());
  module.def("work_done", &work_done);
  module.attr("SQUARE_PADDING") = kSquarePadding;
  module.attr("FEATURE_RUN") = kFeatureRun;
  module.attr("DENSE_STRIP_ROWS") = kDenseStripRows;
}

}  // namespace kinlearn

// The reducers that store and sum. They write into arrays that the caller made.
#include "reduce/reducers.hpp"

#include "bindings/arrays.hpp"
#include "bindings/bind.hpp"
#include "rows/engine.hpp"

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
  store_square(rows, view(out, rows.size(), rows.size()), threads);
}

template <class T>
void diagonal(const Rows<T>& rows, const Array1<T>& out, int threads) {
  require_comparable(rows, rows);
  store_diagonal(rows, view(out, rows.size()), threads);
}

template <class T>
void shared(const Rows<T>& reference, const IndexArray& offsets, const IndexArray& ids,
            const Array1<const double>& weights, const Rows<T>& queries, const Array2<double>& out,
            int threads) {
  require_comparable(reference, queries);
  const auto rows = ragged(offsets, indices_below(ids, reference.size()));
  for (Index m = 0; m < rows.size(); ++m) {
    require(std::ranges::adjacent_find(rows[m], std::greater_equal{}) == rows[m].end(),
            "the rows of each sum must rise");
  }
  shared_sums(reference, rows, view(weights, ids.size()), queries,
              view(out, rows.size(), queries.size()), threads);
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
  module.def("store_diagonal", &diagonal<T>, "rows"_a, out, "threads"_a, WithoutGil());
  module.def("shared_sums", &shared<T>, "reference"_a, "offsets"_a, "ids"_a, "weights"_a,
             "queries"_a, out, "threads"_a, WithoutGil());
  module.def("separate_sums", &separate<T>, "rows"_a, "source_offsets"_a, "sources"_a, "weights"_a,
             "target_offsets"_a, "targets"_a, out, "threads"_a, WithoutGil());
}

}  // namespace

void bind_reducers(nb::module_& module) {
  bind_precision<float>(module);
  bind_precision<double>(module);
  module.attr("FEATURE_RUN") = kFeatureRun;
  module.attr("DENSE_STRIP_ROWS") = kDenseStripRows;
}

}  // namespace kinlearn

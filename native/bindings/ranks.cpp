// Ranks, and the errors of every number of neighbours.
#include "neighbors/ranks.hpp"

#include "bindings/arrays.hpp"
#include "bindings/bind.hpp"

namespace kinlearn {
namespace {

using Values = Array1<const double>;

// A CSR matrix, checked once and then kept.
struct HeldMeans {
  IndexArray offsets, columns;
  Values values;
  Means means;

  HeldMeans(IndexArray offsets, IndexArray columns, Values values, Index width)
      : offsets(offsets),
        columns(columns),
        values(values),
        means{ragged(offsets, indices_below(columns, width)), ragged(offsets, view(values)),
              width} {
    require(width > 0, "targets need at least one column");
  }
};

void in_lists(const IndexArray& offsets, const Values& distances, const IndexArray& counts,
              const Array1<Index>& out) {
  const Index size = distances.size();
  rank_in_lists(ragged(offsets, view(distances)), view(counts, size), view(out, size));
}

void in_table(const IndexArray& rows, const Values& distances, const Array2<const double>& radii,
              Index first_row, const Array1<Index>& out, int threads) {
  require(first_row >= 0, "an index is out of range");
  const Index size = rows.size();
  rank_in_table(view(rows), view(distances, size), view(radii), first_row, view(out, size),
                threads);
}

void errors(const IndexArray& offsets, const IndexArray& rows, const IndexArray& ranks,
            const Values& weights, const HeldMeans& targets, const HeldMeans& truths,
            const IndexArray& queries, const Values& counts, const Values& scatters,
            const IndexArray& ends, const Array1<double>& out, int threads) {
  const Index size = rows.size(), held = truths.means.columns.size();
  const Voters voters{ragged(offsets, indices_below(rows, targets.means.columns.size())),
                      view(ranks, size), view(weights, size), indices_below(queries, held),
                      view(ends, queries.size())};
  require(voters.rows.size() == Index(queries.size()), "every query needs a list");
  require(targets.means.width == truths.means.width, "the targets differ in width");
  add_errors(voters, targets.means, {truths.means, view(counts, held), view(scatters, held)},
             view(out), threads);
}

}  // namespace

void bind_ranks(nb::module_& module) {
  const auto out = "out"_a.noconvert();
  nb::class_<HeldMeans>(module, "Means").def(nb::init<IndexArray, IndexArray, Values, Index>());
  module.def("rank_in_lists", &in_lists, "offsets"_a, "distances"_a, "counts"_a, out, WithoutGil());
  module.def("rank_in_table", &in_table, "rows"_a, "distances"_a, "radii"_a, "first_row"_a, out,
             "threads"_a, WithoutGil());
  module.def("add_errors", &errors, "offsets"_a, "rows"_a, "ranks"_a, "weights"_a, "targets"_a,
             "truths"_a, "queries"_a, "counts"_a, "scatters"_a, "ends"_a, out, "threads"_a,
             WithoutGil());
}

}  // namespace kinlearn

// The inner loops of the dual solver.
#include "smo/pairs.hpp"

#include "bindings/arrays.hpp"
#include "bindings/bind.hpp"

namespace kinlearn {
namespace {

using In = const Array1<const double>&;
using Out = const Array1<double>&;

Variables variables(const IndexArray& offsets, Out score, Out coef, In lower, In upper,
                    double epsilon) {
  const Index size = score.size();
  return {ragged(offsets, view(score)).offsets,
          view(score),
          view(coef, size),
          view(lower, size),
          view(upper, size),
          epsilon};
}

void slopes(const IndexArray& offsets, Out score, Out coef, In lower, In upper, double epsilon,
            Out rise, Out fall, Out top, Out bottom) {
  const Variables v = variables(offsets, score, coef, lower, upper, epsilon);
  find_slopes(v, view(rise, score.size()), view(fall, score.size()), view(top, v.sides()),
              view(bottom, v.sides()));
}

void extremes(const IndexArray& offsets, In values, double sign, In limits,
              const IndexArray& quotas, const Array1<bool>& marked) {
  const auto blocks = ragged(offsets, view(values));
  mark_extremes(blocks, sign, view(limits, blocks.size()), view(quotas, blocks.size()),
                view(marked, values.size()));
}

void make_rules(PairRules* rules, double overrelaxation, Index exact_steps, double step_overhead,
                double first_stopped_share, In due, In due_per_stop) {
  const auto fixed = view(due), per_stop = view(due_per_stop, due.size());
  new (rules) PairRules{overrelaxation,
                        exact_steps,
                        step_overhead,
                        first_stopped_share,
                        {fixed.begin(), fixed.end()},
                        {per_stop.begin(), per_stop.end()}};
}

template <class T>
void update(const Rows<T>& rows, const Array1<const T>& diagonal, const IndexArray& ids,
            const IndexArray& offsets, Out score, Out coef, In lower, In upper, double epsilon,
            Index sides, In goals, const Array1<Index>& steps, const PairRules& rules, bool eager,
            int threads) {
  require_comparable(rows, rows);
  require(ids.size() == score.size(), "every variable needs a row");
  const Variables v = variables(offsets, score, coef, lower, upper, epsilon);
  require((sides == 1 || sides == 2) && v.sides() % sides == 0,
          "a block must have one side or two");
  const Index blocks = v.sides() / sides;
  update_pairs(rows, view(diagonal, rows.size()), indices_below(ids, rows.size()), v, sides,
               view(goals, blocks), view(steps, blocks), rules, eager, threads);
}

template <class T>
void bind_update(nb::module_& module) {
  module.def("update_pairs", &update<T>, "rows"_a, "diagonal"_a, "ids"_a, "offsets"_a,
             "score"_a.noconvert(), "coef"_a.noconvert(), "lower"_a, "upper"_a, "epsilon"_a,
             "sides"_a, "goals"_a, "steps"_a.noconvert(), "rules"_a, "eager"_a, "threads"_a,
             WithoutGil());
}

}  // namespace

void bind_pairs(nb::module_& module) {
  nb::class_<PairRules>(module, "PairRules").def("__init__", &make_rules);
  module.def("find_slopes", &slopes, "offsets"_a, "score"_a, "coef"_a, "lower"_a, "upper"_a,
             "epsilon"_a, "rise"_a.noconvert(), "fall"_a.noconvert(), "top"_a.noconvert(),
             "bottom"_a.noconvert(), WithoutGil());
  module.def("mark_extremes", &extremes, "offsets"_a, "values"_a, "sign"_a, "limits"_a, "quotas"_a,
             "marked"_a.noconvert(), WithoutGil());
  bind_update<float>(module);
  bind_update<double>(module);
}

}  // namespace kinlearn

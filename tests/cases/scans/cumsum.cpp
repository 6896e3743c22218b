#include "cases/case.hpp"
#include "cases/expressions/blocks.hpp"

namespace test::cases {

template <class T>
struct cumsum_case {
  static runner calling(int axis) {
    return [=](call& c) { c.both_ways(strida::cumsum(c.marked<3, T>(0), axis)); };
  }

  static array running_sums(array x, int axis) {
    reference::for_each_index({x.shape[0], x.shape[1], x.shape[2], 1},
                              [&](index i, index j, index k, index) {
                                std::array at{i, j, k};
                                if (at[axis]-- > 0) x(i, j, k) += x(at[0], at[1], at[2]);
                              });
    return x;
  }

  static problem drawn(draw& d) {
    // Threads share one long line.
    const shape x = d.is_large() && d.flag() ? shape{1, 1, 70001} : any_block(d);
    const int axis = any_axis(d);
    return {.inputs = {differentiable(d.data(x))},
            .outputs = {{x}},
            .run = calling(axis),
            .reference =
                [along = from_front(axis)](const arrays& in, const array& d_out) {
                  if (in[0].values.empty()) return arrays{in[0], in[0]};
                  return arrays{running_sums(in[0], along),
                                flip(running_sums(flip(d_out, along), along), along)};
                },
            .is_weighted = false};
  }

  static job totals(const shape& x, int axis) {
    return {{differentiable(random_values(x))},
            {random_values(x)},
            calling(axis),
            label_of(tuple_of(x), axis)};
  }

  static void timed(jobs& list) {
    list.time("cumsum/line", {}, totals(fit({1, 1, 16000000 * batch_scale}), 2));
    list.time("cumsum/rows", {}, totals(fit({16 * batch_scale, 1000, 1000}), 2));
    list.time("cumsum/columns", {}, totals(fit({16 * batch_scale, 1000, 1000}), 1));
    list.scale("cumsum", "values", [](index t) { return totals({1, 1, 8000000 * t}, 2); });
  }
};

STRIDA_CASE(cumsum, "");

}  // namespace test::cases

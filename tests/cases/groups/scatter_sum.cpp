#include "cases/case.hpp"
#include "cases/groups/indices.hpp"
#include "reference/linear.hpp"

namespace test::cases {

template <class T>
struct scatter_sum_case {
  static runner calling(int axis, index count) {
    return [=](call& c) {
      c.both_ways(strida::scatter_sum(c.marked<2, T>(0), axis, c.in<2, std::int64_t>(1), count));
    };
  }

  static problem drawn(draw& d) {
    const int axis = d.option({0, 1});
    const shape x{d.extent(9, 300), d.extent(40, 300)};
    shape out = x, places = x;
    // Giant values would be a real job.
    const index count = out[axis] = d.found.giant ? -1 : d.option<index>({1, 3, 50, 700}, {-1});
    if (d.flag()) places[1 - axis] = 1;
    if (!d.found.giant && d.breaks()) places[axis] += 2;
    array indices(places, std::vector<double>());
    if (!is_giant(places)) indices.values = indices_below(d, places[0] * places[1], count).values;
    if (!d.found.giant && x[0] * x[1] > 0 && d.has_bad_value()) put_outside(d, indices, count);
    return {{differentiable(d.data(x)), {indices, element::int64}},
            {{out}},
            calling(axis, count),
            [=](const arrays& in, const array& d_out) {
              const auto result =
                  reference::linear(in[0], d_out, [&](array& y, const array& v, const auto& visit) {
                    reference::for_each_index({x[0], x[1], 1, 1}, [&](index i, index j, auto...) {
                      const double group = in[1](i % places[0], j % places[1]);
                      visit(axis == 0 ? y(group, j) : y(i, group), v(i, j), 1);
                    });
                  });
              return arrays{result.out, result.d_input};
            },
            {spread({x[axis]})}};
  }

  /// A weighted histogram for each row.
  static job histograms(index rows, index length, index count) {
    return {{differentiable(random_values({rows, length})),
             random_values<std::int64_t>({rows, length}, 0, static_cast<float>(count) - 0.5F)},
            {random_values({rows, count})},
            calling(1, count)};
  }

  static void timed(jobs& list) {
    list.time("scatter_sum/across", {}, histograms(fit(8 * batch_scale), fit(125'000), fit(2500)));
    list.scale("scatter_sum", "values, groups",
               [](index t) { return histograms(1, 1'000'000 * t, 20'000 * t); });
  }
};

STRIDA_CASE(scatter_sum, "scatter_sum");

}  // namespace test::cases

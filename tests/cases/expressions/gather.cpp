#include "cases/case.hpp"
#include "cases/expressions/blocks.hpp"
#include "reference/linear.hpp"

namespace test::cases {

template <class T>
struct gather_case {
  static runner calling(int axis) {
    return [=](call& c) {
      c.both_ways(strida::gather(c.marked<3, T>(0), axis, c.in<3, std::int64_t>(1)));
    };
  }

  static problem drawn(draw& d) {
    const shape x = any_block(d);
    const int axis = any_axis(d), along = from_front(axis), across = (along + 1) % 3;
    shape out = x;
    out[along] = d.is_large() ? x[along] : d.extent(9, 0);
    if (!is_giant(x))
      out[across] = d.breaks() ? x[across] + 1 : d.rng.among({x[across], (x[across] + 1) / 2});
    // Some are outside.
    const array indices =
        d.multiples(out, -1, static_cast<double>(std::min<index>(x[along], 1 << 20)), 1);
    return {.inputs = {differentiable(d.data(x)), {indices, element::int64, false, true}},
            .outputs = {{out}},
            .run = calling(axis),
            .reference =
                [=](const arrays& in, const array& d_out) {
                  const auto result = reference::linear(
                      in[0], d_out, [&](array& y, const array& source, const auto& visit) {
                        reference::for_each_index(
                            {out[0], out[1], out[2], 1}, [&](index i, index j, index k, index) {
                              index from[] = {i, j, k};
                              from[along] = static_cast<index>(in[1](i, j, k));
                              if (from[along] >= 0 && from[along] < x[along])
                                visit(y(i, j, k), source(from[0], from[1], from[2]), 1);
                            });
                      });
                  return arrays{result.out, result.d_input};
                },
            .conditioning = {1, spread({out[along]})},
            .is_weighted = false};
  }

  /// A detector's best queries.
  static void timed(jobs& list) {
    const shape x = fit({4 * batch_scale, 8400, 84}), out = fit({4 * batch_scale, 3000, 84});
    list.time("gather", with_atomics,
              {{differentiable(random_values(x)), random_values<std::int64_t>(out, 0, x[1] - 1)},
               {random_values(out)},
               calling(1)});
  }
};

STRIDA_CASE(gather, "");

}  // namespace test::cases

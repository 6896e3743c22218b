#include "cases/case.hpp"
#include "cases/expressions/blocks.hpp"

namespace test::cases {

template <class T>
struct softmax_case {
  static runner calling(int axis) {
    return [=](call& c) { c.both_ways(strida::softmax(c.marked<3, T>(0), axis)); };
  }

  static problem drawn(draw& d) {
    const shape x = any_block(d);
    const int axis = any_axis(d);
    // Beyond about 88, exp overflows a float unless the maximum is taken off first.
    const double reach = d.option({1.0, 128.0});
    array scores = d.data(x, 0x1p-7);
    for (double& score : scores.values) score *= reach;
    return {.inputs = {differentiable(scores)},
            .outputs = {{x}},
            .run = calling(axis),
            .reference = [along = shape{from_front(axis)}](const arrays& in, const array& d_out) {
              if (in[0].values.empty()) return arrays{in[0], in[0]};
              const array powers = exp(in[0] - max(in[0], along, true));
              const array shares = powers / sum(powers, along, true);
              return arrays{shares, shares * (d_out - sum(d_out * shares, along, true))};
            }};
  }

  static void timed(jobs& list) {
    const sample scores = random_values(fit({8 * batch_scale, 900, 900}));
    list.time("softmax", {},
              {{differentiable(scores)}, {scores}, calling(-1), {}, traffic::inputs_again});
  }
};

STRIDA_CASE(softmax, "");

}  // namespace test::cases

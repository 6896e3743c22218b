#include <cmath>

#include "cases/case.hpp"
#include "cases/expressions/blocks.hpp"

namespace test::cases {

template <class T>
struct arithmetic_case {
  static problem drawn(draw& d) {
    const shape out = any_block(d);
    shape first = out;
    shape second{out[1], out[2]};
    for (int axis = 0; axis < 2; ++axis) {
      if (d.rng.coin()) {
        (d.rng.coin() ? first[axis + 1] : second[axis]) = 1;
      } else if (second[axis] != 1) {
        second[axis] = d.agreeing(second[axis]);
      }
    }
    // A 16-bit gradient is rounded once for each use of its input, which the reference leaves out.
    static constexpr int marked_again = sizeof(T) > 2 ? 1 : 0;
    return {.inputs = {differentiable(d.data(first, 0.125)), differentiable(d.data(second, 0.125))},
            .outputs = {{out}},
            .run =
                [](call& c) {
                  const auto a = c.marked<3, T>(0);
                  const auto b = c.marked<2, T>(1);
                  c.both_ways(strida::sigmoid(a) * b -
                              std::get<marked_again>(std::pair(c.in<3, T>(0), a)));
                },
            .reference =
                [=](const arrays& in, const array& d_out) {
                  arrays r{array(out), array(first), array(second)};
                  r[0] = reference::tabulate(out, [&](const shape& at) {
                    const double a = reference::element(in[0], at),
                                 b = reference::element(in[1], at);
                    const double g = reference::element(d_out, at), s = 1 / (1 + std::exp(-a));
                    r[1].values[offset_of(r[1], at)] += g * b * s * (1 - s) - g * marked_again;
                    r[2].values[offset_of(r[2], at)] += g * s;
                    return s * b - a;
                  });
                  return r;
                },
            .conditioning = {1, spread(out), spread(out)}};
  }

  static void timed(jobs& list) {
    time_expression<T>(list, "expression/gated", 2, timed_images(),
                       [](auto a, auto b) { return a * sigmoid(b); });
    time_expression<T>(list, "expression/where", 2, timed_images(),
                       [](auto a, auto b) { return where(a > b, a, tanh(b)); });
    if constexpr (!on_gpu) {
      list.scale("`a * sigmoid(b)`", "H", [](index t) {
        const sample x = random_values(timed_images(t));
        return job{{differentiable(x), differentiable(x)}, {x}, [](call& c) {
                     c.both_ways(c.marked<4, T>(0) * strida::sigmoid(c.marked<4, T>(1)));
                   }};
      });
    }
  }
};

STRIDA_CASE(arithmetic, "");

}  // namespace test::cases

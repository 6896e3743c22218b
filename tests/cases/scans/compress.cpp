#include "cases/case.hpp"

namespace test::cases {

template <class T>
struct compress_case {
  /// The mask is an input of floats that are positive or not.
  static void run(call& c) {
    const auto mask = c.in<2, T>(1) > 0;
    const index size = c.outputs[0].extents[0];
    c.both_ways(strida::compress(mask, c.marked<3, T>(0), size));
    if (c.wanted != pass::backward && c.outputs.size() > 1) c.store(strida::nonzero(mask, size), 1);
  }

  static problem drawn(draw& d) {
    const shape x{d.extent(5, 30), d.extent(120, 700), d.extent(5, 3)};
    const index size = d.extent(400, 15000);
    const double shift = d.option({-1.0, -0.875, 0.0, 2.0});
    return {.inputs = {differentiable(d.data(x)),
                       {d.multiples({x[0], d.agreeing(x[1])}, shift - 1, shift + 1, 0.125)}},
            .outputs = {{{size, x[2]}}, {{size, 2}, element::int64}},
            .run = run,
            .reference =
                [=](const arrays& in, const array& d_out) {
                  arrays r{array({size, x[2]}), array({size, 2}, -1), array(x)};
                  index row = 0;
                  reference::for_each_index({x[0], x[1], 1, 1}, [&](index i, index j, auto...) {
                    if (!(in[1](i, j) > 0) || row == size) return;
                    for (index k = 0; k < x[2]; ++k) {
                      r[0](row, k) = in[0](i, j, k);
                      r[2](i, j, k) = d_out(row, k);
                    }
                    r[1](row, 0) = static_cast<double>(i);
                    r[1](row++, 1) = static_cast<double>(j);
                  });
                  return r;
                },
            .is_weighted = false};
  }

  static job half_of(index points) {
    return {{differentiable(random_values({1, points, 4})), random_values({1, points}, -1, 1)},
            {random_values({points / 2, 4})},
            run,
            label_of(points)};
  }

  static void timed(jobs& list) {
    list.time("compress", {}, half_of(fit(4000000 * batch_scale)));
    list.scale("compress", "points", [](index t) { return half_of(1000000 * t); });
  }
};

STRIDA_CASE(compress, "");

}  // namespace test::cases

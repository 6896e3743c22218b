#include <cmath>

#include "cases/case.hpp"
#include "cases/points/clouds.hpp"

namespace test::cases {

template <class T>
struct topk_case {
  static runner calling(const strida::topk_options& options) {
    return [=](call& c) {
      strida::topk(c.ex, c.out<3, T>(), c.out<3, std::int64_t>(1), c.in<3, T>(0), options);
    };
  }

  static bool is_above(double a, double b) { return a > b || (std::isnan(a) && !std::isnan(b)); }

  static problem drawn(draw& d) {
    const shape x{d.extent(3, 5), d.extent(300, 9000), d.extent(3, 2)};
    const shape out{x[0], d.extent(40, 100), d.agreeing(x[2])};
    const strida::topk_options options{d.option({1, -2}, {3, -4}), d.flag()};
    return {.inputs = {{d.data(x, d.rng.among({0.25, 0x1p-7}))}},
            .outputs = {{out}, {out, element::int64}},
            .run = calling(options),
            .reference =
                [=](const arrays& in, const array&) {
                  arrays best{array(out, options.largest ? -INFINITY : INFINITY), array(out, -1)};
                  reference::for_each_index({x[0], x[2], 1, 1}, [&](index a, index b, auto...) {
                    std::vector<index> order(x[1]);
                    std::iota(order.begin(), order.end(), 0);
                    std::stable_sort(order.begin(), order.end(), [&](index i, index j) {
                      return is_above(in[0](a, options.largest ? i : j, b),
                                      in[0](a, options.largest ? j : i, b));
                    });
                    for (index i = 0; i < std::min(x[1], out[1]); ++i) {
                      best[0](a, i, b) = in[0](a, order[i], b);
                      best[1](a, i, b) = static_cast<double>(order[i]);
                    }
                  });
                  return best;
                },
            .is_weighted = false};
  }

  /// Along the middle of three axes.
  static job best_of(const sample& x, index k) {
    const shape out{1, k, x.extents[2]};
    return {{x},
            {random_values(out), random_values<std::int64_t>(out)},
            calling({.axis = 1}),
            label_of(tuple_of({x.extents[1], k})),
            traffic::none};
  }

  static void timed(jobs& list) {
    list.time("topk", forward_only, best_of(random_values({1, fit(324000), 1}), fit(500)));
    list.scale("topk 500", "values", [](index t) {
      return best_of(random_values({1, 324000 * t, 1}), 500);
    });
    for (const scene& cloud : skewed_clouds) {
      list.scale(std::string("topk of all, ") + cloud.name, "values", [=](index t) {
        return best_of(cloud.rows({1, 10000 * t, 3}), 10000 * t);
      });
    }
  }
};

STRIDA_CASE(topk, "topk");

}  // namespace test::cases

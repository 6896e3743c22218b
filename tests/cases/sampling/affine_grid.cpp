#include "cases/case.hpp"
#include "reference/expressions.hpp"

namespace test::cases {

template <class T>
struct affine_grid_case {
  /// `out` is (N, H, W, 2). It has the type T, though 16-bit matrices give a float grid.
  static runner calling(const shape& out, bool aligned) {
    return [=](call& c) {
      c.both_ways<T>(strida::affine_grid(c.marked<3, T>(0), {out[1], out[2]}, {aligned}));
    };
  }

  static problem drawn(draw& d) {
    const bool aligned = d.flag();
    const shape out{d.extent(3, 4), d.extent(9, 150), d.extent(21, 150), 2};
    const shape theta{out[0], d.agreeing(2), d.agreeing(3)};
    return {{differentiable(d.data(theta))},
            {{out}},
            calling(out, aligned),
            [=](const arrays& in, const array& d_out) {
              const array centres = reference::affine_grid(array({1, 2, 3}, {1, 0, 0, 0, 1, 0}),
                                                           {out[1], out[2]}, aligned);
              arrays result{array(out), array(theta)};
              reference::for_each_index(out, [&](index n, index i, index j, index axis) {
                for (int k = 0; k < 3; ++k) {
                  const double factor = k < 2 ? centres(0, i, j, k) : 1;
                  result[0](n, i, j, axis) += in[0](n, axis, k) * factor;
                  result[1](n, axis, k) += d_out(n, i, j, axis) * factor;
                }
              });
              return result;
            },
            {1, spread({out[1], out[2]})}};
  }

  static void timed(jobs& list) {
    const shape out{fit(batch_scale), fit(1080), fit(1920), 2};
    list.time("affine_grid/1080p", {},
              {{differentiable(random_values({out[0], 2, 3}))},
               {random_values(out)},
               calling(out, false),
               label_of(tuple_of(out))});
    if constexpr (!on_gpu) {
      list.scale("affine_grid volume", "D", [](index t) {
        return job{{differentiable(random_values({2, 3, 4}))},
                   {random_values({2, 96 * t, 96, 96, 3})},
                   [=](call& c) {
                     c.both_ways(strida::affine_grid(c.marked<3, T>(0), {96 * t, 96, 96}));
                   }};
      });
    }
  }
};

STRIDA_CASE(affine_grid, "affine_grid");

}  // namespace test::cases

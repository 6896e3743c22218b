#include <cmath>

#include "cases/case.hpp"

namespace test::cases {

template <class T>
struct max_pool2d_case {
  static runner calling(const strida::max_pool2d_options& options) {
    return [=](call& c) { c.both_ways(strida::max_pool2d(c.marked<4, T>(0), options)); };
  }

  static problem drawn(draw& d) {
    strida::max_pool2d_options options;
    shape x{d.extent(3, 2), d.extent(9, 70), 0, 0};
    shape out = x;
    for (int axis = 0; axis < 2; ++axis) {
      const index size = options.kernel_size[axis] = d.option({1, 2, 3, 5}, {0});
      const index stride = options.stride[axis] = d.option({1, 1, 2, 3}, {-1});
      const index padding = options.padding[axis] = d.option<index>({0, size / 2}, {size + 1, -1});
      const index room = out[2 + axis] = x[2 + axis] = d.pixels(12, 40);
      if (room == 0 || is_giant({room}) || d.found.invalid) continue;
      x[2 + axis] = room + size - 1;
      out[2 + axis] = (room - 1 + 2 * padding) / stride + 1;
    }
    return {.inputs = {differentiable(d.data(x, 0.25))},
            .outputs = {{out}},
            .run = calling(options),
            .reference =
                [=](const arrays& in, const array& d_out) {
                  arrays results{array(out), array(x)};
                  reference::for_each_index(out, [&](index n, index c, index i, index j) {
                    const double* best = nullptr;
                    reference::for_each_index(
                        {options.kernel_size[0], options.kernel_size[1], 1, 1},
                        [&](index row, index col, auto...) {
                          row += i * options.stride[0] - options.padding[0];
                          col += j * options.stride[1] - options.padding[1];
                          if (row < 0 || row >= x[2] || col < 0 || col >= x[3]) return;
                          const double& value = in[0](n, c, row, col);
                          if (best == nullptr || value > *best || std::isnan(value)) best = &value;
                        });
                    results[0](n, c, i, j) = *best;
                    results[1].values[best - in[0].values.data()] += d_out(n, c, i, j);
                  });
                  return results;
                },
            .is_weighted = false};
  }

  static void timed(jobs& list) {
    const shape x = fit({batch_scale, 10, 180, 180});
    list.time("max_pool2d", with_atomics,
              {{differentiable(random_values(x))},
               {random_values(x)},
               calling({3, 1, 1}),
               label_of(tuple_of(x))});
  }
};

STRIDA_CASE(max_pool2d, "max_pool2d");

}  // namespace test::cases

// topk and max_pool2d.

#include <cmath>

#include "properties/draw.hpp"

namespace test::properties {
namespace {

bool is_above(double a, double b) { return a > b || (std::isnan(a) && !std::isnan(b)); }

problem ranked(draw& d) {
  const shape x{d.extent(3, 5), d.extent(300, 9000), d.extent(3, 2)};
  const shape out{x[0], d.extent(40, 100), d.agreeing(x[2])};
  const strida::topk_options options{d.option({1, -2}, {3, -4}), d.flag()};
  return {.inputs = {{d.data(x, d.rng.among({0.25, 0x1p-7}))}},
          .outputs = {{out}, {out, element::int64}},
          .run =
              [=](call& c) {
                strida::topk(c.ex, c.out<3>(), c.out<3, std::int64_t>(1), c.in<3>(0), options);
              },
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

problem densely_pooled(draw& d) {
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
          .run = [=](call& c) { c.both_ways(strida::max_pool2d(c.marked<4>(0), options)); },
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

}  // namespace

std::vector<generator> ranking_generators() {
  return {{"topk", ranked}, {"max_pool2d", densely_pooled}};
}

}  // namespace test::properties

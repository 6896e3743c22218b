#include "cases/case.hpp"

namespace test::cases {

template <class T>
struct avg_pool2d_case {
  using options = strida::avg_pool2d_options;

  static runner calling(const options& chosen) {
    return [=](call& c) { c.both_ways(strida::avg_pool2d(c.marked<4, T>(0), chosen)); };
  }

  /// A window starts wherever it fits. With `ceil_mode`, one more takes what they leave, unless
  /// that is only padding.
  static index windows(const options& o, int axis, index extent) {
    const index room = extent + 2 * o.padding[axis] - o.kernel_size[axis];
    const index fitting = room / o.stride[axis] + 1;
    const bool has_rest =
        room % o.stride[axis] != 0 && fitting * o.stride[axis] < extent + o.padding[axis];
    return fitting + (o.ceil_mode && has_rest ? 1 : 0);
  }

  static arrays expected(const options& o, const array& x, const array& d_out, const shape& in,
                         const shape& out) {
    arrays results{array(out), array(in)};
    reference::for_each_index(out, [&](index n, index c, index i, index j) {
      std::vector<std::pair<index, index>> pixels;
      index padded = 0;
      reference::for_each_index({o.kernel_size[0], o.kernel_size[1], 1, 1},
                                [&](index row, index col, auto...) {
                                  row += i * o.stride[0] - o.padding[0];
                                  col += j * o.stride[1] - o.padding[1];
                                  if (row < in[2] + o.padding[0] && col < in[3] + o.padding[1])
                                    ++padded;
                                  if (row >= 0 && row < in[2] && col >= 0 && col < in[3])
                                    pixels.emplace_back(row, col);
                                });
      const index count = o.count_include_pad ? padded : std::ssize(pixels);
      const auto divisor =
          static_cast<double>(o.divisor_override != 0 ? o.divisor_override : count);
      for (const auto& [row, col] : pixels) {
        results[0](n, c, i, j) += x(n, c, row, col) / divisor;
        results[1](n, c, row, col) += d_out(n, c, i, j) / divisor;
      }
    });
    return results;
  }

  static problem drawn(draw& d) {
    options o{.ceil_mode = d.flag(),
              .count_include_pad = d.flag(),
              .divisor_override = d.option({0, 0, 7, -9})};
    shape x{d.extent(3, 2), d.extent(9, 70), 0, 0};
    shape out = x;
    for (int axis = 0; axis < 2; ++axis) {
      const index size = o.kernel_size[axis] = d.option({1, 2, 3, 5}, {0});
      o.stride[axis] = d.option({1, 1, 2, 3}, {-1});
      o.padding[axis] = d.option<index>({0, size / 2}, {size + 1, -1});
      const index room = out[2 + axis] = x[2 + axis] = d.pixels(12, 40);
      if (room == 0 || is_giant({room}) || d.found.invalid) continue;
      x[2 + axis] = room + size - 1;
      out[2 + axis] = windows(o, axis, x[2 + axis]);
    }
    return {.inputs = {differentiable(d.data(x))},
            .outputs = {{out}},
            .run = calling(o),
            .reference = [=](const arrays& in, const array& d_out) {
              return expected(o, in[0], d_out, x, out);
            }};
  }

  /// A ResNet-D's shortcut, which halves its maps.
  static job halving(index images) {
    const shape x = fit({images, 256, 56, 56});
    return {{differentiable(random_values(x))},
            {random_values({x[0], x[1], x[2] / 2, x[3] / 2})},
            calling({.kernel_size = 2}),
            label_of(tuple_of(x))};
  }

  static void timed(jobs& list) {
    list.time("avg_pool2d", with_atomics, halving(2 * batch_scale));
    list.scale("avg_pool2d C256", "images", halving);
  }

  static void edges(executor& ex) {
    const shape in{1, 1, 1, 5};
    const placed<T, 4> x(ex, array(in, {3, 3, 6, 9, 3}), layout::row_major(in));
    const auto check_means = [&](const options& chosen, const std::vector<double>& means) {
      const shape out{1, 1, 1, std::ssize(means)};
      const placed<T, 4> y(ex, blank(out), layout::row_major(out));
      strida::assign(ex, y.view, strida::avg_pool2d(x.view, chosen));
      check_values(y.read(), means, tolerance_for<T>(1));
    };
    check_means({.kernel_size = {1, 3}, .padding = {0, 1}}, {2, 6});
    check_means({.kernel_size = {1, 3}, .padding = {0, 1}, .count_include_pad = false}, {3, 6});
    check_means({.kernel_size = {1, 3}, .ceil_mode = true}, {4, 6});
    check_error([&] { strida::avg_pool2d(x.view, {.kernel_size = 3}); },
                {"avg_pool2d", "room for the kernel (3, 3)"});
  }
};

STRIDA_CASE(avg_pool2d, "avg_pool2d");

}  // namespace test::cases

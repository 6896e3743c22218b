#include "cases/case.hpp"
#include "reference/products.hpp"

namespace test::cases {

template <class T>
struct deform_conv2d_case {
  static constexpr other_types also{.timed = true, .on_matrix_unit = true};

  static runner calling(const strida::deform_conv2d_options& options) {
    return [=](call& c) {
      c.both_ways(strida::deform_conv2d(c.marked<4, T>(0), c.marked<4, coordinate<T>>(1),
                                        c.marked<4, coordinate<T>>(2), c.marked<4, T>(3), options));
    };
  }

  static problem drawn(draw& d) {
    reference::deform_window window{};
    strida::deform_conv2d_options options;
    options.convention = d.choice<strida::deform_convention>(2);
    window.skips_minus_one = options.convention == strida::deform_convention::mmcv;
    const index groups = d.option({1, 1, 2, 3});
    const index offset_groups = d.option({1, 1, 2});
    // A GPU rounds 16-bit samples to multiply them. These have at most 7 bits, and so stay exact.
    const double step = has_matrix_unit<T> ? 0.25 : 0.125;
    const double unit = has_matrix_unit<T> ? 0.5 : 0x1p-20;
    const index channels = times(d.pixels(has_matrix_unit<T> ? 20 : 6, 9), groups * offset_groups);
    shape input{d.extent(2, 2), channels, 0, 0};
    shape weight{times(d.extent(has_matrix_unit<T> ? 20 : 10, 10), groups), channels / groups, 0,
                 0};
    shape out{input[0], weight[0], 0, 0};
    for (int axis = 0; axis < 2; ++axis) {
      weight[2 + axis] = d.is_wide() ? 1 : d.option({1, 2, 3});
      options.stride[axis] = window.stride[axis] = d.option({1, 1, 2}, {0});
      options.padding[axis] = window.padding[axis] = d.option({0, 1}, {-1});
      options.dilation[axis] = window.dilation[axis] = d.option({1, 1, 2}, {0});
      const index span = window.dilation[axis] * (weight[2 + axis] - 1);
      const index room = d.pixels(5, 24);
      if (is_giant({room})) {
        input[2 + axis] = out[2 + axis] = room;
        continue;
      }
      input[2 + axis] = room > 0 ? room + span : 0;
      out[2 + axis] = std::max<index>(room - 1 + 2 * window.padding[axis], 0) /
                          std::max<index>(window.stride[axis], 1) +
                      1;
    }
    const index taps = weight[2] * weight[3];
    const shape mask{input[0], offset_groups * taps, d.agreeing(out[2]), out[3]};
    const array offset =
        d.spoiled(d.multiples({input[0], 2 * mask[1], out[2], out[3]}, -2.5, 2.5, step),
                  meaning::only_non_finite);
    const double by_position = spread({weight[0], channels});
    return {.inputs = {differentiable(d.data(input, unit)),
                       {offset, element::floating, true},
                       differentiable(d.data(mask, unit)),
                       differentiable(d.data(weight))},
            .outputs = {{out}},
            .run = calling(options),
            .reference =
                [=](const arrays& in, const array& d_out) {
                  return reference::deform_conv2d(in[0], in[1], in[2], in[3], d_out, window);
                },
            .conditioning = {spread({taps, channels}), spread({taps, weight[0]}), by_position,
                             by_position, spread({out[0], out[2], out[3]})}};
  }

  static job layer(const shape& x) {
    return {{differentiable(random_values<T>(x)),
             differentiable(random_values({x[0], 18, x[2], x[3]}, -2, 2)),
             differentiable(random_values({x[0], 9, x[2], x[3]})),
             differentiable(random_values<T>({x[1], x[1], 3, 3}))},
            {random_values<T>(x)},
            calling({.padding = 1}),
            label_of(tuple_of(x))};
  }

  static void timed(jobs& list) {
    list.time("deform_conv/C256", {.in_half = true}, layer(fit({on_gpu ? 4 : 1, 256, 50, 84})));
    list.time("deform_conv/C64", {.in_half = true}, layer(fit({on_gpu ? 4 : 1, 64, 128, 128})));
    list.scale("deform_conv2d C64", "H", [](index t) { return layer({1, 64, 128 * t, 128}); });
  }
};

STRIDA_CASE(deform_conv2d, "deform_conv2d");

}  // namespace test::cases

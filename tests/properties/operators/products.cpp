// matmul and deformable convolution.

#include "reference/products.hpp"

#include "properties/draw.hpp"

namespace test::properties {
namespace {

template <class T>
problem multiplied(draw& d) {
  const index batch = d.extent(3, 3);
  // A large problem has either many blocks or long sums.
  const bool long_sums = d.flag();
  const shape out{batch, d.extent(70, long_sums ? 9 : 300), d.extent(70, long_sums ? 20 : 90)};
  const index depth = d.extent(40, long_sums ? 4000 : 20);
  const int shared = d.option({0, 1, 2});
  return {
      .inputs = {differentiable(d.data({shared == 1 ? 1 : batch, out[1], depth})),
                 differentiable(d.data({shared == 2 ? 1 : batch, d.agreeing(depth), out[2]}))},
      .outputs = {{out}},
      .run = [](call& c) { c.both_ways<T>(strida::matmul(c.marked<3, T>(0), c.marked<3, T>(1))); },
      .reference =
          [](const arrays& in, const array& d_out) {
            const auto result = reference::matmul(in[0], in[1], d_out);
            return arrays{result.out, result.d_a, result.d_b};
          },
      .conditioning = {spread({depth}), spread({batch, out[2]}), spread({batch, out[1]})},
      .precision = element_of<T>};
}

template <class T>
problem deformed(draw& d) {
  reference::deform_window window{};
  strida::deform_conv2d_options options;
  const index groups = d.option({1, 1, 2, 3});
  const index offset_groups = d.option({1, 1, 2});
  // A GPU rounds 16-bit samples to multiply them. These have at most 7 bits, and so stay exact.
  const double step = has_matrix_unit<T> ? 0.25 : 0.125;
  const double unit = has_matrix_unit<T> ? 0.5 : 0x1p-20;
  const index channels = times(d.pixels(has_matrix_unit<T> ? 20 : 6, 9), groups * offset_groups);
  shape input{d.extent(2, 2), channels, 0, 0};
  shape weight{times(d.extent(has_matrix_unit<T> ? 20 : 10, 10), groups), channels / groups, 0, 0};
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
  return {
      .inputs = {differentiable(d.data(input, unit)),
                 {offset, element::floating, true},
                 differentiable(d.data(mask, unit)),
                 differentiable(d.data(weight))},
      .outputs = {{out}},
      .run =
          [=](call& c) {
            c.both_ways<T>(strida::deform_conv2d(c.marked<4, T>(0), c.marked<4, T>(1),
                                                 c.marked<4, T>(2), c.marked<4, T>(3), options));
          },
      .reference =
          [=](const arrays& in, const array& d_out) {
            return reference::deform_conv2d(in[0], in[1], in[2], in[3], d_out, window);
          },
      .conditioning = {spread({taps, channels}), spread({taps, weight[0]}), by_position,
                       by_position, spread({out[0], out[2], out[3]})},
      .precision = element_of<T>};
}

}  // namespace

std::vector<generator> product_generators() {
  std::vector<generator> list{{"matmul", multiplied<real>}, {"deform_conv2d", deformed<real>}};
  add_for_matrix_unit(list, "matmul in half", "matmul in bfloat16",
                      []<class T>(T, draw& d) { return multiplied<T>(d); });
  add_for_matrix_unit(list, "deform_conv2d in half", "deform_conv2d in bfloat16",
                      []<class T>(T, draw& d) { return deformed<T>(d); });
  return list;
}

}  // namespace test::properties

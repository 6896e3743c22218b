#include "cases/case.hpp"
#include "reference/products.hpp"

namespace test::cases {

template <class T, bool Transposed>
struct convolution_case {
  static runner calling(const reference::conv_window& how, index groups = 1,
                        strida::dims<2> extra = {}) {
    const auto stride = dims_of<2>(how.stride), padding = dims_of<2>(how.padding),
               dilation = dims_of<2>(how.dilation);
    return [=](call& c) {
      if constexpr (Transposed) {
        c.both_ways(strida::conv_transpose2d(c.marked<4, T>(0), c.marked<4, T>(1),
                                             {stride, padding, extra, groups, dilation}));
      } else {
        c.both_ways(
            strida::conv2d(c.marked<4, T>(0), c.marked<4, T>(1), {stride, padding, dilation}));
      }
    };
  }

  /// The transposed convolution goes from the `windows` to the `pixels`.
  static problem drawn(draw& d) {
    reference::conv_window how{};
    const index groups = d.option({1, 1, 1, 3, 35});
    const bool depthwise = groups == 35;
    shape weight{times(depthwise ? 1 : d.pixels(emulated ? 6 : 20, 40), groups),
                 depthwise ? 1 : d.pixels(emulated ? 6 : 12, 40), 1, 1};
    shape pixels{d.extent(2, 2), times(weight[1], groups), 0, 0};
    shape windows{pixels[0], weight[0], 0, 0};
    const bool one_tap = d.is_wide() || d.option({0, 0, 1}) == 1;
    strida::dims<2> extra;
    for (int axis = 0; axis < 2; ++axis) {
      if (!one_tap) weight[2 + axis] = d.option({1, 2, 3, 3});
      how.stride[axis] = d.option({1, 1, 2, 3}, {0});
      how.padding[axis] = d.option({0, 0, one_tap ? 0 : 1, one_tap ? 0 : 3}, {-1});
      how.dilation[axis] = d.option({1, 1, 2, 6}, {0});
      const index span = how.dilation[axis] * (weight[2 + axis] - 1) + 1, count = d.pixels(6, 18);
      pixels[2 + axis] = windows[2 + axis] = count;
      if (is_giant({count}) || count == 0) continue;
      const index stride = std::max<index>(how.stride[axis], 1);
      pixels[2 + axis] = std::max<index>(
          (count - 1) * stride + span - 2 * how.padding[axis] + d.rng.between(0, stride - 1), 1);
      const index room = pixels[2 + axis] + 2 * how.padding[axis] - span;
      windows[2 + axis] = room / stride + 1;
      extra[axis] = room % stride;
    }
    const double terms = spread({weight[0], weight[1], weight[2], weight[3]}) / 4 + 1;
    // Padding is multiplied like any pixel, so the weights are finite.
    return {.inputs = {differentiable(d.data(Transposed ? windows : pixels)),
                       {d.multiples(weight, -1, 1, 0x1p-20), element::floating, true}},
            .outputs = {{Transposed ? pixels : windows}},
            .run = calling(how, groups, extra),
            .reference =
                [=](const arrays& in, const array& d_out) {
                  const auto r = reference::conv2d(Transposed ? d_out : in[0], in[1],
                                                   Transposed ? in[0] : d_out, how);
                  return Transposed ? arrays{r.d_a, r.out, r.d_b} : arrays{r.out, r.d_a, r.d_b};
                },
            .conditioning = {terms, terms, spread({windows[0], windows[2], windows[3]})}};
  }

  static job layer(const shape& x, index side, bool nhwc) {
    return {{differentiable(images<T>(x, nhwc)),
             differentiable(random_values<T>({x[1], x[1], side, side}))},
            {images<T>(x, nhwc)},
            calling({{1, 1}, {side / 2, side / 2}, {1, 1}}),
            label_of(tuple_of(x), side),
            traffic::none};
  }

  static void timed(jobs& list) {
    if constexpr (!Transposed) {
      list.time("conv2d/3x3/NHWC", {}, layer(fit({on_gpu ? 4 : 1, 64, 248, 216}), 3, true));
      list.time("conv2d/1x1/NCHW", {}, layer(fit({on_gpu ? 4 : 1, 256, 100, 150}), 1, false));
      list.scale("conv2d 3 x 3, C64", "H", [](index t) {
        return layer({1, 64, 128 * t, 128}, 3, true);
      });
    }
  }
};

STRIDA_CASE_OF(conv2d, "", convolution_case<T, false>);
STRIDA_CASE_OF(conv_transpose2d, "", convolution_case<T, true>);

}  // namespace test::cases

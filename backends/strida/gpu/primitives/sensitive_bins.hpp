#pragma once

// What the position-sensitive operators share. Output (k, o, i, j) reads channel (o Gh + i) Gw + j,
// so the outputs o of a bin have the same taps.

#include <strida/gpu/engine/access.hpp>
#include <strida/gpu/primitives/roi_masks.hpp>

namespace strida::detail::gpu {

/// An input (N, C, H, W) whose runs lie along the outputs' channels. With `groups` of 1, those are
/// its own.
template <class Shape>
struct binned_image {
  using index = typename Shape::index;
  device_array<Shape, 4> array;
  index bin_steps[2] = {};

  template <class View>
  binned_image(const View& input, int64_t groups, int64_t bin_cols) {
    strided_operand runs = operand_of(input);
    if (groups > 1) {
      bin_steps[0] = static_cast<index>(runs.strides[1] * bin_cols);
      bin_steps[1] = static_cast<index>(runs.strides[1]);
      runs.strides[1] *= groups;
    }
    array = device_array<Shape, 4>(runs);
  }

  /// The offset of pixel 0 for the output at (_, o, i, j).
  STRIDA_KERNEL index origin(index image, const registers<index, 4>& at) const {
    return image * array.stride(0) + at[1] * array.stride(1) + at[2] * bin_steps[0] +
           at[3] * bin_steps[1];
  }
};

/// What a bin gives to a run of pixels along a row.
template <class Real>
struct pixel_shares {
  static constexpr int width = 4;
  Real weight[width];
  bool reached[width];
};

/// Each bin has a line for each row, and one for each run of columns.
template <class Gpu>
struct sensitive_masks : roi_masks<Gpu> {
  static constexpr int run = pixel_shares<float>::width;
  dims<2> lines_in_bin;

  sensitive_masks(context<Gpu>& ctx, const dims<4>& input, const dims<4>& output)
      : roi_masks<Gpu>(ctx, input, output,
                       {output[2] * input[2], output[3] * ceil_div(input[3], run)}),
        lines_in_bin{input[2], ceil_div(input[3], run)} {}

  STRIDA_KERNEL void mark_pixel(int64_t roi, int axis, int64_t bin, int32_t pixel) const {
    this->mark(roi, axis,
               axis == 0 ? bin * lines_in_bin[0] + pixel : bin * lines_in_bin[1] + pixel / run);
  }
};

/// A thread takes a run of pixels in one bin's channels, for a run of the outputs. `Bins` has
/// image(roi), and shares(roi, i, j, y, x).
template <class Gpu, class Real, class Shape, class Bins, class Upstream, class Target>
struct gather_sensitive_body {
  using index = typename Shape::index;
  static constexpr int run = pixel_shares<Real>::width;
  sensitive_masks<Gpu> masks;
  Bins bins;
  reader<Real, Shape, 4, Upstream> upstream;
  layer_writer<run_shape<index, run, 3>, Real, Gpu, Target> d_input;
  index bin_rows;
  index bin_cols;
  index cols;

  STRIDA_KERNEL void operator()(const registers<index, 6>& at, int length) const {
    const index layer = at[0], i = at[2], j = at[3], y = at[4], x = at[5] * run;
    registers<Real, run> sums[Shape::width] = {};
    masks.for_each_roi(
        layer, i * static_cast<index>(masks.lines_in_bin[0]) + y,
        j * static_cast<index>(masks.lines_in_bin[1]) + at[5], [&](index roi) {
          if (bins.image(roi) != masks.image_of(layer)) return;
          add(sums, bins.shares(roi, i, j, y, x), upstream({roi, at[1], i, j}, length));
        });
    STRIDA_UNROLL
    for (int o = 0; o < Shape::width; ++o) {
      if (o >= length) continue;
      d_input({layer, ((at[1] + o) * bin_rows + i) * bin_cols + j, y, x}, run_length<run>(cols - x),
              sums[o]);
    }
  }

  STRIDA_KERNEL static void add(registers<Real, run> (&sums)[Shape::width],
                                const pixel_shares<Real>& shares,
                                const registers<Real, Shape::width>& upstream) {
    STRIDA_UNROLL
    for (int pixel = 0; pixel < run; ++pixel) {
      if (!shares.reached[pixel]) continue;
      STRIDA_UNROLL
      for (int o = 0; o < Shape::width; ++o) sums[o][pixel] += shares.weight[pixel] * upstream[o];
    }
  }
};

/// `shape` is the result's.
template <class Real, class Gpu, class Bins, class Upstream, class Target>
void gather_sensitive(context<Gpu>& ctx, const sensitive_masks<Gpu>& masks, const Bins& bins,
                      const dims<4>& shape, const Upstream& upstream, const Target& target) {
  const layered_gradient<Real, Gpu, Target> gradient(ctx, masks.slice_bits(), target);
  const dims<4> in = gradient.shape();
  const dims<4> step = gradient.strides();
  with_run_shape<8, 1>(fits_narrow(shape, in, upstream, target), [&]<class Shape>(Shape) {
    using index = typename Shape::index;
    for_each_run<Shape>(ctx,
                        dims<6>{in[0], shape[1], shape[2], shape[3], in[2], masks.lines_in_bin[1]},
                        dims<6>{step[0], step[1] * shape[2] * shape[3], step[1] * shape[3], step[1],
                                step[2], step[3]},
                        gather_sensitive_body<Gpu, Real, Shape, Bins, Upstream, Target>{
                            masks, bins, upstream, gradient, static_cast<index>(shape[2]),
                            static_cast<index>(shape[3]), static_cast<index>(in[3])});
  });
  gradient.add_up(ctx);
}

}  // namespace strida::detail::gpu

#pragma once

// The exact backward pass for upright rois. Their weights are a product of one for the row and one
// for the column, so those are tabulated, summed over each bin's samples, and each pixel gathers
// from the bins that reach it. The cost does not depend on the number of samples.

#include <cmath>
#include <strida/gpu/kernels/regions/roi_align/samples.hpp>

namespace strida::detail::gpu {

/// The weight of each bin at each pixel along both axes of each roi. Neighbouring bins share at
/// most two pixels, so a bin's weights lie at its pixels' numbers, `gap` further on than the last
/// bin's. They are stored negated, so that the sign tells a weight of 0 from a pixel that is not
/// reached.
template <class Real>
class bin_weights {
  static constexpr int gap = 8;  // which lets a whole run of pixels be read around a bin's ends

 public:
  struct alignas(16) header {
    int32_t image;
    int32_t first_bin[2];  // along the pixels: the last one if the roi is inside out
  };

  /// Whether the table is in proportion to the job, and rounding cannot reorder the samples.
  static bool suits(const roi_align_op<Real>& op, const dims<4>& shape) {
    const auto rois = static_cast<double>(shape[0]);
    const int64_t lines = op.input[2] + op.input[3];
    const int64_t bins = shape[2] + shape[3];
    const int64_t samples = op.options.sampling_ratio > 0 ? op.options.sampling_ratio : lines;
    const double size = rois * static_cast<double>(lines + gap * bins);
    const auto job = static_cast<double>(product(op.input) + product(shape));
    return op.kind != roi_kind::rotated && std::max(lines, bins) < 1 << 20 &&
           bins * samples < 1 << 20 && op.input[0] < highest<int32_t> &&
           size < std::clamp(job, 0x1p22, 0x1p29);
  }

  template <class Gpu>
  bin_weights(context<Gpu>& ctx, const dims<4>& input, const dims<4>& shape)
      : of_rows_(static_cast<int32_t>(round_up(input[2], gap) + gap * shape[2])),
        of_roi_(of_rows_ + static_cast<int32_t>(round_up(input[3], gap) + gap * shape[3])),
        headers_(ctx.memory.template take<header>(shape[0])),
        weights_(ctx.template take_zeros<Real>(shape[0] * of_roi_)) {}

  STRIDA_KERNEL header& header_of(int32_t roi) const { return headers_[roi]; }
  STRIDA_KERNEL int32_t image(int64_t roi) const { return headers_[roi].image; }

  /// A bin's weights, by pixel.
  STRIDA_KERNEL Real* of(int32_t roi, int axis, int32_t first_bin, int32_t bin) const {
    const int32_t place = bin > first_bin ? bin - first_bin : first_bin - bin;
    return weights_ + (roi * of_roi_ + axis * of_rows_ + gap * place);
  }

  STRIDA_KERNEL static bool reaches(Real stored) { return std::signbit(stored); }

  template <class Index>
  STRIDA_KERNEL pixel_shares<Real> shares(Index number, Index i, Index j, Index y, Index x) const {
    const auto roi = static_cast<int32_t>(number);
    const header order = headers_[roi];
    const Real down = of(roi, 0, order.first_bin[0], static_cast<int32_t>(i))[y];
    pixel_shares<Real> run;
    const auto across = packet_at<const packet<Real, pixel_shares<Real>::width>>(
        of(roi, 1, order.first_bin[1], static_cast<int32_t>(j)) + x);
    STRIDA_UNROLL
    for (int k = 0; k < run.width; ++k) {
      run.weight[k] = down * across.elements[k];
      run.reached[k] = reaches(across.elements[k]);
    }
    return run;
  }

 private:
  int32_t of_rows_;
  int32_t of_roi_;
  header* headers_;
  Real* weights_;
};

/// Masks for tiles of pixels, one to a warp, and the bins of each roi that reach each row and
/// column.
template <class Gpu>
struct tile_masks : roi_masks<Gpu> {
  static constexpr int rows = 4;
  static constexpr int cols = 8;

  /// Both grow from 0 as bins are added.
  struct alignas(8) bin_span {
    int32_t from_first_on;
    int32_t up_to_last;
  };

  int32_t height;
  int32_t width;
  int32_t bin_rows;
  int32_t bin_cols;
  bin_span* spans;

  tile_masks(context<Gpu>& ctx, const dims<4>& input, const dims<4>& output)
      : roi_masks<Gpu>(ctx, input, output, {ceil_div(input[2], rows), ceil_div(input[3], cols)}),
        height(static_cast<int32_t>(input[2])),
        width(static_cast<int32_t>(input[3])),
        bin_rows(static_cast<int32_t>(output[2])),
        bin_cols(static_cast<int32_t>(output[3])),
        spans(ctx.template take_zeros<bin_span>(output[0] * (height + width))) {}

  STRIDA_KERNEL bin_span& span(int32_t roi, int axis, int32_t pixel) const {
    return spans[roi * (height + width) + axis * height + pixel];
  }

  STRIDA_KERNEL void mark_pixel(int32_t roi, int axis, int32_t bin, int32_t pixel) const {
    this->mark(roi, axis, axis == 0 ? pixel / rows : pixel / cols);
    Gpu::atomic_max(&span(roi, axis, pixel).from_first_on, (axis == 0 ? bin_rows : bin_cols) - bin);
    Gpu::atomic_max(&span(roi, axis, pixel).up_to_last, bin + 1);
  }
};

/// A thread takes one bin along one axis.
template <class Gpu, class Real, class Rois, class Masks>
struct weigh_bins_body {
  roi_align_op<Real> op;
  Rois rois;
  roi_reporter<Gpu> reporter;
  bin_weights<Real> weights;
  Masks masks;

  STRIDA_KERNEL void operator()(const registers<int64_t, 2>& at, int) const {
    const auto roi = static_cast<int32_t>(at[0]);
    const roi_frame<Real> f = op.frame(rois, roi);
    const auto bin_rows = static_cast<int32_t>(op.options.output_size[0]);
    const auto bin_cols = static_cast<int32_t>(op.options.output_size[1]);
    const typename bin_weights<Real>::header order{
        static_cast<int32_t>(f.image),
        {f.bin[0] < 0 ? bin_rows - 1 : 0, f.bin[1] < 0 ? bin_cols - 1 : 0}};
    if (at[1] == 0) {
      weights.header_of(roi) = order;
      if (reporter.check(rois, roi) >= 0) masks.enter(roi, f.image);
    }
    const auto slot = static_cast<int32_t>(at[1]);
    slot < bin_rows ? weigh<0>(roi, f, order.first_bin[0], slot)
                    : weigh<1>(roi, f, order.first_bin[1], slot - bin_rows);
  }

  template <int Axis>
  STRIDA_KERNEL void weigh(int32_t roi, const roi_frame<Real>& f, int32_t first_bin,
                           int32_t bin) const {
    Real* const by_pixel = weights.of(roi, Axis, first_bin, bin);
    const auto add = [&](int32_t pixel, Real weight) {
      const Real before = by_pixel[pixel];
      if (!weights.reaches(before)) masks.mark_pixel(roi, Axis, bin, pixel);
      by_pixel[pixel] = std::copysign(before - weight, Real{-1});
    };
    const auto samples = static_cast<Real>(f.samples[Axis]);
    for (int32_t sample = 0; sample < f.samples[Axis]; ++sample) {
      const roi_neighbours<Real, int32_t> taps(f.offset(Axis, bin, sample, f.bin[Axis] / samples),
                                               static_cast<int32_t>(op.input[2 + Axis]));
      if (!taps.inside) continue;
      add(taps.low, (1 - taps.fraction) / samples);
      add(taps.high, taps.fraction / samples);
    }
  }
};

/// A thread takes a pixel and a long run of channels, which share its search for rois and bins.
template <class Gpu, class Real, class Shape, class Upstream, class Target>
struct gather_bins_body {
  using index = typename Shape::index;
  tile_masks<Gpu> masks;
  bin_weights<Real> weights;
  reader<Real, Shape, 4, Upstream> upstream;
  layer_writer<Shape, Real, Gpu, Target> d_input;

  /// `at` is (layer, c), the tile, and the pixel in it.
  STRIDA_KERNEL void operator()(const registers<index, 6>& at, int length) const {
    const auto y = static_cast<int32_t>(at[2] * masks.rows + at[4]);
    const auto x = static_cast<int32_t>(at[3] * masks.cols + at[5]);
    if (y >= masks.height || x >= masks.width) return;
    registers<Real, Shape::width> sum{};
    masks.for_each_roi(at[0], at[2], at[3], [&](index number) {
      const auto roi = static_cast<int32_t>(number);
      const auto order = weights.header_of(roi);
      const auto rows = masks.span(roi, 0, y);
      const auto cols = masks.span(roi, 1, x);
      if (order.image != masks.image_of(at[0])) return;
      STRIDA_NO_UNROLL
      for (int32_t i = masks.bin_rows - rows.from_first_on; i < rows.up_to_last; ++i) {
        const Real down = weights.of(roi, 0, order.first_bin[0], i)[y];
        STRIDA_NO_UNROLL
        for (int32_t j = masks.bin_cols - cols.from_first_on; j < cols.up_to_last; ++j) {
          add_scaled(sum, down * weights.of(roi, 1, order.first_bin[1], j)[x],
                     upstream({roi, at[1], i, j}, length));
        }
      }
    });
    d_input({at[0], at[1], y, x}, length, sum);
  }
};

template <class Gpu, class Real, class Rois, class Masks>
bin_weights<Real> weigh_bins(context<Gpu>& ctx, const roi_align_op<Real>& op, const dims<4>& shape,
                             const Rois& rois, const Masks& masks) {
  const bin_weights<Real> weights(ctx, op.input, shape);
  const dims<2> slots{shape[0], shape[2] + shape[3]};
  for_each_run<one_element>(ctx, slots, row_major(slots),
                            weigh_bins_body<Gpu, Real, Rois, Masks>{
                                op, rois, {ctx, op.name, op.input[0]}, weights, masks});
  return weights;
}

template <class Gpu, class Real, class Rois, class Upstream, class Target>
void gather_bins(context<Gpu>& ctx, const roi_align_op<Real>& op, const dims<4>& shape,
                 const Rois& rois, const Upstream& upstream, const Target& target) {
  if (op.groups() > 1) {
    const sensitive_masks<Gpu> masks(ctx, op.input, shape);
    return gather_sensitive<Real>(ctx, masks, weigh_bins(ctx, op, shape, rois, masks), shape,
                                  upstream, target);
  }
  const tile_masks<Gpu> masks(ctx, op.input, shape);
  const bin_weights<Real> weights = weigh_bins(ctx, op, shape, rois, masks);
  const layered_gradient<Real, Gpu, Target> gradient(ctx, masks.slice_bits(), target);
  const dims<4> in = gradient.shape();
  const dims<4> step = gradient.strides();
  const dims<6> tiles{
      in[0],       in[1],      ceil_div(in[2], masks.rows), ceil_div(in[3], masks.cols),
      +masks.rows, +masks.cols};
  // The fallback has runs of one, which suit a mask.
  with_run_shape<16, 1>(
      in[1] > 1 && fits_narrow(shape, tiles, upstream, target), [&]<class Shape>(Shape) {
        for_each_run<Shape>(ctx, tiles, dims<6>{step[0], step[1], step[2], step[3], 0, 0},
                            gather_bins_body<Gpu, Real, Shape, Upstream, Target>{
                                masks, weights, upstream, gradient});
      });
  gradient.add_up(ctx);
}

}  // namespace strida::detail::gpu

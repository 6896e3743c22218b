#pragma once

// The passes that visit the samples: a thread takes one bin of one roi, and a run of channels.

#include <strida/gpu/primitives/bad_rois.hpp>
#include <strida/gpu/primitives/sensitive_bins.hpp>
#include <strida/gpu/primitives/stencil.hpp>
#include <strida/gpu/primitives/teams.hpp>
#include <strida/ops/regions/roi_align.hpp>

namespace strida::detail::gpu {

inline constexpr int aligned_channels = 8;  // in a thread's run

/// A frame, with the divisions done.
template <class Real>
struct alignas(16) sampled_roi {
  roi_frame<Real> frame;
  Real step[2];
  Real share;  // of each sample in its bin
};

template <class Gpu, class Real, class Rois>
struct frame_rois_body {
  roi_align_op<Real> op;
  Rois rois;
  roi_reporter<Gpu> reporter;
  sampled_roi<Real>* frames;

  STRIDA_KERNEL void operator()(int64_t roi) const {
    reporter.check(rois, roi);
    const roi_frame<Real> f = op.frame(rois, roi);
    const Real samples[2] = {static_cast<Real>(f.samples[0]), static_cast<Real>(f.samples[1])};
    frames[roi] = {
        f, {f.bin[0] / samples[0], f.bin[1] / samples[1]}, 1 / (samples[0] * samples[1])};
  }
};

template <class Real>
struct roi_samples {
  const sampled_roi<Real>* rois;
  int32_t rows;  // of the input
  int32_t cols;

  template <class Gpu, class Rois>
  roi_samples(context<Gpu>& ctx, const roi_align_op<Real>& op, const Rois& list)
      : rows(static_cast<int32_t>(op.input[2])), cols(static_cast<int32_t>(op.input[3])) {
    auto* const frames = ctx.memory.template take<sampled_roi<Real>>(list.extent(0));
    ctx.for_each_index(list.extent(0), frame_rois_body<Gpu, Real, Rois>{
                                           op, list, {ctx, op.name, op.input[0]}, frames});
    rois = frames;
  }

  /// Calls visit(image, stencil) for each sample of the bin at (k, _, i, j) that has any taps.
  template <class Index, class Visit>
  STRIDA_KERNEL void for_each(const registers<Index, 4>& at, const Visit& visit) const {
    const sampled_roi<Real> roi = rois[at[0]];
    const roi_frame<Real>& f = roi.frame;
    STRIDA_NO_UNROLL
    for (int32_t row = 0; row < f.samples[0]; ++row) {
      const Real down = f.offset(0, at[2], row, roi.step[0]);
      STRIDA_NO_UNROLL
      for (int32_t col = 0; col < f.samples[1]; ++col) {
        const Real across = f.offset(1, at[3], col, roi.step[1]);
        const roi_neighbours<Real, int32_t> y(f.row(down, across), rows);
        const roi_neighbours<Real, int32_t> x(f.col(down, across), cols);
        if (!(y.inside & x.inside)) continue;
        const Real lower = roi.share * y.fraction;
        visit(static_cast<Index>(f.image),
              stencil<Real, Index, 2>{
                  {{{x.low, x.high}, {1 - x.fraction, x.fraction}, {}, {true, true}},
                   {{y.low, y.high}, {roi.share - lower, lower}, {}, {true, true}}}});
      }
    }
  }
};

template <class Real, class Shape, class T, class Target>
struct align_kernel {
  using index = typename Shape::index;
  team_numbering<Shape, 4> teams;
  roi_samples<Real> samples;
  binned_image<Shape> input;
  writer<Shape, Target> out;

  STRIDA_KERNEL void operator()(int64_t block, int thread) const {
    const registers<index, 2> steps{input.array.stride(3), input.array.stride(2)};
    teams.for_each_run(
        teams.template place_of<align_kernel>(block, thread), [&](const auto& at, int length) {
          registers<Real, Shape::width> sum{};
          samples.for_each(at, [&](index image, const stencil<Real, index, 2>& taps) {
            taps.blend(sum,
                       taps.template fetch<T>(input.array, input.origin(image, at), steps, length));
          });
          out(at, length, sum);
        });
  }
};

template <class Gpu, class Real, class Input, class Rois, class Target>
void align(context<Gpu>& ctx, const roi_align_op<Real>& op, const Input& input, const Rois& rois,
           const Target& target) {
  const roi_samples<Real> samples(ctx, op, rois);
  const dims<4> shape = target.out.shape();
  // The fallback has runs of one, which suit a mask.
  with_run_shape<aligned_channels, 1>(
      shape[1] > 1 && fits_narrow(input, target), [&]<class Shape>(Shape) {
        const bool across_channels = op.groups() == 1 && input.stride(1) == 1;
        const int team_bits =
            across_channels ? std::min(team_bits_for<Shape::width>(shape[1]), 2) : 0;
        launch_teams(ctx, align_kernel<Real, Shape, typename Input::value_type, Target>{
                              {shape, row_major(shape), team_bits, 1},
                              samples,
                              {input, op.groups(), shape[3]},
                              target});
      });
}

template <class Real, class Shape, class Upstream, class Sums>
struct scatter_samples_kernel {
  using index = typename Shape::index;
  team_numbering<Shape, 4> teams;
  roi_samples<Real> samples;
  reader<Real, Shape, 4, Upstream> upstream;
  Sums sums;
  index groups;
  index bin_cols;

  STRIDA_KERNEL void operator()(int64_t block, int thread) const {
    const auto own = teams.template place_of<scatter_samples_kernel>(block, thread);
    const auto stride = [&](int axis) { return static_cast<index>(sums.strides[axis]); };
    const index bin = groups > 1 ? own.at[2] * bin_cols + own.at[3] : 0;
    if (own.end == 0) return;
    sums.with_adder([&](const auto& add) {
      samples.for_each(own.at, [&](index image, const stencil<Real, index, 2>& taps) {
        teams.for_each_channel(own, [&](const auto& at) {
          taps.scatter(upstream.element(at), image * stride(0) + (at[1] * groups + bin) * stride(1),
                       {stride(3), stride(2)}, add);
        });
      });
    });
  }
};

template <class Gpu, class Real, class Rois, class Upstream, class Target>
void scatter_samples(context<Gpu>& ctx, const roi_align_op<Real>& op, const dims<4>& shape,
                     const Rois& rois, const Upstream& upstream, const Target& target) {
  const roi_samples<Real> samples(ctx, op, rois);
  // Adaptive samples lie half a pixel apart or more, so few of a bin's reach any one pixel.
  const double per_side = op.options.sampling_ratio > 0 ? op.options.sampling_ratio : 8;
  const double terms =
      4 * per_side * per_side * static_cast<double>(shape[0] * shape[2] * shape[3]);
  // Moving the sums from a channels-last workspace pays only if the samples are many.
  const bool across_channels =
      op.groups() == 1 && shape[1] >= aligned_channels &&
      (target.out.stride(1) == 1 || 16 * product(shape) > target.out.size());
  const bool fits = fits_narrow(shape, upstream, target) && fits_narrow_sums<Gpu>(terms);
  with_run_shape<1, 1>(fits, [&]<class Shape>(Shape) {
    using index = typename Shape::index;
    using sums = sums_for<Gpu, Real, Shape, 4>;
    const int axis = across_channels ? 1 : innermost_axis(target.out);
    scatter_into<sums>(ctx, target, axis, terms, [&](const sums& to) {
      launch_teams(ctx, scatter_samples_kernel<Real, Shape, Upstream, sums>{
                            {shape, row_major(shape), across_channels ? 3 : 0, aligned_channels},
                            samples,
                            upstream,
                            to,
                            static_cast<index>(op.groups()),
                            static_cast<index>(shape[3])});
    });
  });
}

}  // namespace strida::detail::gpu

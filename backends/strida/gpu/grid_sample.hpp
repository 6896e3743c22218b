#pragma once

// A thread takes one point and a run of channels, so it computes the taps once for the whole run.

#include <strida/gpu/executor.hpp>
#include <strida/gpu/grid_sample/input_gradient.hpp>
#include <strida/gpu/grid_sample/sampler.hpp>

namespace strida::detail::gpu {

template <class Sampler, class Input, class Target>
struct sample_body {
  using real = typename Sampler::real;
  using shape = typename Sampler::shape;
  Sampler sampler;
  reader<real, shape, 4, Input> input;
  writer<shape, Target> out;

  STRIDA_KERNEL void operator()(const typename Sampler::position& at, int length) const {
    registers<real, shape::width> sum{};
    sampler.for_each_tap(at, [&](const auto& tap) {
      add_scaled(sum, tap.weight, input({at[0], at[1], tap.row, tap.col}, length));
    });
    out(at, length, sum);
  }
};

/// `team` neighbouring lanes share a point's channels, and add their sums by shuffles. The team is
/// a power of two no larger than 16, so it lies within a warp of any size.
template <class Gpu, class Sampler, class Input, class Upstream, class Target>
struct grid_gradient_kernel {
  static constexpr bool cooperative = true;
  using real = typename Sampler::real;
  using shape = typename Sampler::shape;
  using index = typename shape::index;
  Sampler sampler;
  reader<real, shape, 4, Input> input;
  reader<real, shape, 4, Upstream> upstream;
  writer<single<shape>, Target> d_grid;
  run_numbering<single<shape>, 4> points;
  index channels;
  int team_bits;

  STRIDA_KERNEL void operator()(int64_t block, int thread) const {
    const int team = 1 << team_bits;
    const int member = thread & (team - 1);
    const int64_t point = (block * block_threads + thread) >> team_bits;
    const auto at = points.start(point < points.count() ? point : 0);
    real by_x = 0;
    real by_y = 0;
    sampler.for_each_tap(at, [&](const auto& tap) {
      real dot = 0;
      for (index channel = member * shape::width; channel < channels;
           channel += team * shape::width) {
        const int length =
            channels - channel < shape::width ? static_cast<int>(channels - channel) : shape::width;
        const auto values = input({at[0], channel, tap.row, tap.col}, length);
        const auto g = upstream({at[0], channel, at[2], at[3]}, length);
        STRIDA_UNROLL
        for (int i = 0; i < shape::width; ++i) dot += i < length ? values[i] * g[i] : 0;
      }
      by_x += dot * tap.by_x;
      by_y += dot * tap.by_y;
    });
    for (int distance = team / 2; distance > 0; distance /= 2) {
      by_x += Gpu::shuffle_xor(by_x, distance);
      by_y += Gpu::shuffle_xor(by_y, distance);
    }
    if (member != 0 || point >= points.count()) return;
    d_grid({at[0], at[2], at[3], 0}, 1, registers<real, 1>{by_x});
    d_grid({at[0], at[2], at[3], 1}, 1, registers<real, 1>{by_y});
  }
};

template <class Gpu, class Real, class Input, class Grid, class Upstream, class Target>
void grid_gradient(context<Gpu>& ctx, const grid_sample_op<Real>& op, const dims<4>& shape,
                   const Input& input, const Grid& grid, const Upstream& upstream,
                   const Target& target) {
  with_sampler(
      op, grid, fits_narrow(shape, input, grid, upstream, target),
      [&]<class Sampler>(const Sampler& sampler) {
        using run = typename Sampler::shape;
        const dims<4> points{shape[0], 1, shape[2], shape[3]};
        int team_bits = 0;
        while (input.stride(1) == 1 && team_bits < 4 && (run::width << team_bits) < shape[1])
          ++team_bits;
        ctx.launch(ceil_div(product(points) << team_bits, block_threads),
                   grid_gradient_kernel<Gpu, Sampler, Input, Upstream, Target>{
                       sampler,
                       input,
                       upstream,
                       target,
                       {points, row_major(points)},
                       static_cast<typename run::index>(shape[1]),
                       team_bits});
      });
}

template <class Gpu, class Real, class Out, class Epilogue, class Input, class Grid>
void forward(context<Gpu>& ctx, const grid_sample_op<Real>& op,
             const destination<Real, Out, Epilogue>& target, Input& input, Grid& grid) {
  const auto image = materialize(ctx, input);
  const auto points = flatten(ctx, grid);
  with_sampler(op, points, fits_narrow(image, points, target),
               [&]<class Sampler>(const Sampler& sampler) {
                 for_each_run<typename Sampler::shape>(
                     ctx, target.out.shape(), target.out.strides(),
                     sample_body<Sampler, plain_t<decltype(image)>, plain_t<decltype(target)>>{
                         sampler, image, target});
               });
}

template <class Gpu, class Real, class Upstream, class Targets, class Input, class Grid>
void adjoint(context<Gpu>& ctx, const grid_sample_op<Real>& op, const dims<4>& shape,
             const Upstream& d_out, const Targets& targets, Input& input, Grid& grid) {
  const auto points = flatten(ctx, grid);
  if constexpr (wanted<decltype(item<0>(targets))>) {
    if (ctx.determinism == determinism::exact) {
      gather_input_gradient(ctx, op, shape, points, d_out, item<0>(targets));
    } else {
      scatter_input_gradient(ctx, op, shape, points, d_out, item<0>(targets));
    }
  }
  if constexpr (wanted<decltype(item<1>(targets))>) {
    if (op.options.mode == interpolation::nearest) return start_at_zero(ctx, item<1>(targets));
    grid_gradient(ctx, op, shape, materialize(ctx, input), points, d_out, item<1>(targets));
  }
}

}  // namespace strida::detail::gpu

#pragma once

// One kernel visits the points. It finds the grid's gradient, and scatters the input's, unless that
// has enough channels to be worth sorting the samples for.

#include <strida/gpu/kernels/grid_sample/gather.hpp>

namespace strida::detail::gpu {

/// `Sums` is `no_gradient` if the input has none.
template <class Gpu, class Sampler, class T, class Upstream, class Sums, class GridTarget>
struct point_gradients_kernel {
  static constexpr bool cooperative = wanted<GridTarget>;
  using real = typename Sampler::real;
  using shape = typename Sampler::shape;
  using index = typename Sampler::index;
  using part = typename Sampler::part;
  static constexpr int axes = Sampler::axes;
  using place = typename team_numbering<shape, Sampler::rank>::place;

  team_numbering<shape, Sampler::rank> teams;
  Sampler sampler;
  sampled_image<Sampler, T> input;
  reader<real, shape, Sampler::rank, Upstream> upstream;
  Sums d_input;
  writer<run_shape<index, axes == 2 ? 2 : 4, Sampler::rank - 1>, GridTarget> d_grid;
  bool finds_slopes;

  STRIDA_KERNEL void operator()(int64_t block, int thread) const {
    const place own = teams.template place_of<point_gradients_kernel>(block, thread);
    const bool with_slopes = wanted<GridTarget> && finds_slopes;
    registers<real, axes == 2 ? 2 : 4> slopes{};
    sampler.for_each_part(sampler.point_at(own.at), [&](const part& taps) {
      if (with_slopes) add_slopes(slopes, own, taps);
      scatter(own, taps);
    });
    if (!with_slopes) return;
    teams.template add_up<Gpu>(slopes);
    if (own.member == 0 && own.end > 0) d_grid(Sampler::in_grid(own.at, 0), axes, slopes);
  }

  template <int Size>
  STRIDA_KERNEL void add_slopes(registers<real, Size>& slopes, const place& own,
                                const part& taps) const {
    registers<real, part::corners> dots{};
    teams.for_each_run(own, [&](const auto& at, int length) {
      part::add_dots(dots, input.fetch(taps, at, length), upstream(at, length), length);
    });
    STRIDA_UNROLL
    for (int axis = 0; axis < axes; ++axis) slopes[axis] += taps.weigh(dots, axis);
  }

  STRIDA_KERNEL void scatter(const place& own, const part& taps) const {
    if constexpr (wanted<Sums>) {
      const auto stride = [&](int axis) { return static_cast<index>(d_input.strides[axis]); };
      const auto steps = pixel_steps<index, axes, Sampler::rank>(stride);
      d_input.with_adder([&](const auto& add) {
        teams.for_each_channel(own, [&](const auto& at) {
          taps.spread(upstream.element(at), at[0] * stride(0) + at[1] * stride(1), steps, add);
        });
      });
    }
  }
};

/// `input` is read only for the grid's gradient.
template <class Gpu, class Real, int Axes, class Input, class Grid, class Upstream,
          class InputTarget, class GridTarget>
void sample_gradients(context<Gpu>& ctx, const sampling<Real, Axes>& how,
                      const dims<Axes + 2>& shape, const Input& input, const Grid& grid,
                      const Upstream& upstream, const InputTarget& d_input,
                      const GridTarget& d_grid) {
  using T = typename Input::value_type;
  constexpr int rank = Axes + 2;
  bool scatters = false;
  bool across_channels = input.stride(1) == 1;
  if constexpr (wanted<InputTarget>) {
    scatters = !pays_to_gather(ctx, how, shape, d_input.out);
    if (scatters) across_channels = shape[1] > 4 && d_input.out.stride(1) == 1;
    if (!scatters) gather_input_gradient(ctx, how, shape, grid, upstream, d_input);
  }
  const point_pass pass{scatters, how.mode != interpolation::nearest,
                        across_channels ? 1 : rank - 1,
                        static_cast<double>(samples_in_image(how, shape))};
  // A team takes all of a point's channels, so few points need large teams in any layout.
  const int most_team_bits =
      across_channels ? 5 : bits_for(busy_threads / 2 / (product(shape) / shape[1]));
  const bool fits = fits_narrow(shape, input, grid, upstream, d_input, d_grid);
  with_sampler<packet_width<T>>(how, grid, fits, [&]<class Sampler>(const Sampler& sampler) {
    using run = typename Sampler::shape;
    using sums = sums_if<InputTarget, Gpu, Real, run, rank>;
    const int team_bits = std::min(team_bits_for<run::width>(shape[1]), most_team_bits);
    const auto visit_points = [&](const sums& to, bool finds_slopes) {
      launch_teams(ctx, point_gradients_kernel<Gpu, Sampler, T, Upstream, sums, GridTarget>{
                            {shape, row_major(shape), team_bits, shape[1]},
                            sampler,
                            input,
                            upstream,
                            to,
                            d_grid,
                            finds_slopes});
    };
    scatter_with_slopes<sums>(ctx, pass, visit_points, d_input, d_grid);
  });
  if constexpr (wanted<GridTarget>) {
    if (!pass.finds_slopes) start_at_zero(ctx, d_grid);
  }
}

}  // namespace strida::detail::gpu

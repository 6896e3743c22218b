#pragma once

// The input's gradient is gathered if it has enough channels to be worth sorting the samples for.
// Otherwise it is scattered, by a kernel that finds the grid's gradient on its way.

#include <strida/gpu/kernels/sampling/grid_sample/gather.hpp>

namespace strida::detail::gpu {

/// What both kernels over the points share. A team takes all of a point's channels.
template <class Gpu, class Sampler, class T, class Upstream, class GridTarget>
struct point_gradients {
  static constexpr bool cooperative = wanted<GridTarget>;
  using real = typename Sampler::real;
  using shape = typename Sampler::shape;
  using part = typename Sampler::part;
  using place = typename team_numbering<shape, Sampler::rank>::place;
  using dots = registers<real, part::corners>;
  using coordinates = typename Sampler::coordinates;

  team_numbering<shape, Sampler::rank> teams;
  Sampler sampler;
  sampled_image<Sampler, T> input;
  reader<real, shape, Sampler::rank, Upstream> upstream;
  writer<coordinates, GridTarget> d_grid;

  /// Calls add_dots(place, stencil, dots) for each of a point's stencils.
  template <class AddDots>
  STRIDA_KERNEL void visit(int64_t block, int thread, bool for_grid,
                           const AddDots& add_dots) const {
    const place own = teams.template place_of<point_gradients>(block, thread);
    registers<real, coordinates::width> gradient{};
    sampler.for_each_part(sampler.point_at(own.at), [&](const part& taps) {
      dots sums{};
      add_dots(own, taps, sums);
      if (!for_grid) return;
      STRIDA_UNROLL
      for (int axis = 0; axis < Sampler::axes; ++axis) gradient[axis] += taps.weigh(sums, axis);
    });
    if (!for_grid) return;
    teams.template add_up<Gpu>(gradient);
    if (own.member == 0 && own.end > 0)
      d_grid(Sampler::in_grid(own.at, 0), Sampler::axes, gradient);
  }
};

template <class Points>
struct grid_gradient_kernel : Points {
  STRIDA_KERNEL void operator()(int64_t block, int thread) const {
    this->visit(block, thread, true, [&](const auto& own, const auto& taps, auto& sums) {
      this->teams.for_each_run(own, [&](const auto& at, int length) {
        taps.add_dots(sums, this->input.fetch(taps.drawn_in(), at, length),
                      this->upstream(at, length), length);
      });
    });
  }
};

/// Its runs are single channels, so that a team's atomics fall in the same sectors.
template <class Points, class Sums>
struct scatter_points_kernel : Points {
  using index = typename Points::shape::index;
  Sums d_input;
  bool for_grid;

  STRIDA_KERNEL void operator()(int64_t block, int thread) const {
    const bool with_grid = Points::cooperative && for_grid;
    const auto stride = [&](int axis) { return static_cast<index>(d_input.strides[axis]); };
    const auto steps = pixel_steps<index, Sums::rank - 2, Sums::rank>(stride);
    this->visit(block, thread, with_grid, [&](const auto& own, const auto& taps, auto& sums) {
      d_input.with_adder([&](const auto& add) {
        this->teams.for_each_run(own, [&](const auto& at, int) {
          const auto flowing = this->upstream(at);
          if (with_grid) taps.add_dots(sums, this->input.fetch(taps.drawn_in(), at, 1), flowing, 1);
          taps.scatter(flowing[0], at[0] * stride(0) + at[1] * stride(1), steps, add);
        });
      });
    });
  }
};

/// `shape` is the result's. Few points need large teams, whatever the layout.
template <int Rank>
int point_team_bits(const dims<Rank>& shape, bool across_channels) {
  return across_channels ? 3
                         : std::min(3, bits_for(busy_threads / 2 / (product(shape) / shape[1])));
}

/// `input` is read only for the grid's gradient.
template <class Gpu, class Real, int Axes, class Input, class Grid, class Upstream,
          class InputTarget, class GridTarget>
void sample_gradients(context<Gpu>& ctx, const sampling<Real, Axes>& how,
                      const dims<Axes + 2>& shape, const Input& input, const Grid& grid,
                      const Upstream& upstream, const InputTarget& d_input,
                      const GridTarget& d_grid) {
  using T = typename Input::value_type;
  constexpr int rank = Axes + 2;
  const bool fits = fits_narrow(shape, input, grid, upstream, d_input, d_grid);
  const auto points = [&]<class Sampler>(const Sampler& sampler, bool across_channels) {
    const int team_bits =
        std::min(point_team_bits(shape, across_channels), team_bits_for<packet_width<T>>(shape[1]));
    return point_gradients<Gpu, Sampler, T, Upstream, GridTarget>{
        {shape, row_major(shape), team_bits, shape[1]}, sampler, input, upstream, d_grid};
  };
  bool grid_left = how.mode != interpolation::nearest;
  if constexpr (wanted<InputTarget>) {
    if (pays_to_gather(ctx, how, shape, d_input.out)) {
      gather_input_gradient(ctx, how, shape, grid, upstream, d_input);
    } else {
      const bool across_channels = shape[1] > 4 && d_input.out.stride(1) == 1;
      const bool with_grid = grid_left && !share_memory(d_input, d_grid);
      grid_left = grid_left && !with_grid;
      with_sampler<1>(how, grid, fits, [&]<class Sampler>(const Sampler& sampler) {
        using sums = sums_for<Gpu, Real, typename Sampler::shape, rank>;
        scatter_into<sums>(
            ctx, d_input, across_channels ? 1 : rank - 1,
            static_cast<double>(samples_in_image(how, shape)), [&](const sums& to) {
              launch_teams(
                  ctx, scatter_points_kernel<point_gradients<Gpu, Sampler, T, Upstream, GridTarget>,
                                             sums>{points(sampler, across_channels), to,
                                                   with_grid && to.is_first_pass()});
            });
      });
    }
  }
  if constexpr (wanted<GridTarget>) {
    if (how.mode == interpolation::nearest) start_at_zero(ctx, d_grid);
    if (!grid_left) return;
    with_sampler<packet_width<T>>(how, grid, fits, [&]<class Sampler>(const Sampler& sampler) {
      launch_teams(ctx,
                   grid_gradient_kernel<point_gradients<Gpu, Sampler, T, Upstream, GridTarget>>{
                       points(sampler, input.stride(1) == 1)});
    });
  }
}

}  // namespace strida::detail::gpu

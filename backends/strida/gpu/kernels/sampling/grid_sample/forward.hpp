#pragma once

// A thread finds a point's taps once, and then takes run after run of channels.

#include <strida/gpu/kernels/sampling/grid_sample/sampler.hpp>

namespace strida::detail::gpu {

template <class Sampler, class T, class Target>
struct sample_kernel {
  using shape = typename Sampler::shape;
  team_numbering<shape, Sampler::rank> teams;
  Sampler sampler;
  sampled_image<Sampler, T> input;
  writer<shape, Target> out;

  STRIDA_KERNEL void operator()(int64_t block, int thread) const {
    const auto own = teams.template place_of<sample_kernel>(block, thread);
    const auto point = sampler.point_at(own.at);
    teams.for_each_run(own, [&](const auto& at, int length) {
      registers<typename Sampler::real, shape::width> sum{};
      sampler.for_each_part(
          point, [&](const auto& part) { part.blend(sum, input.fetch(part, at, length)); });
      out(at, length, sum);
    });
  }
};

template <class Gpu, class Real, int Axes, class Input, class Grid, class Target>
void sample(context<Gpu>& ctx, const sampling<Real, Axes>& how, const Input& input,
            const Grid& grid, const Target& target) {
  using T = typename Input::value_type;
  const auto shape = target.out.shape();
  // Bytes seldom have more than four channels, and a longer run of them would spill.
  with_sampler<sizeof(T) == 1 ? 4 : packet_width<T>>(
      how, grid, fits_narrow(input, grid, target), [&]<class Sampler>(const Sampler& sampler) {
        constexpr int width = Sampler::shape::width;
        const int team_bits = input.stride(1) == 1 ? team_bits_for<width>(shape[1]) : 0;
        const int64_t turns = std::clamp<int64_t>(product(shape) / (width * busy_threads), 2, 8);
        launch_teams(ctx,
                     sample_kernel<Sampler, T, Target>{
                         {shape, target.out.strides(), team_bits, turns}, sampler, input, target});
      });
}

}  // namespace strida::detail::gpu

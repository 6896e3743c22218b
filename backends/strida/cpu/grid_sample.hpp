#pragma once

#include <strida/cpu/executor.hpp>
#include <strida/cpu/kernels/sampling/grid_sample/interface.hpp>
#include <strida/cpu/kernels/sampling/volume/interface.hpp>

namespace strida::detail::STRIDA_CPU {

template <template <class> class Kernels, class Operator, class Target, class Input, class Grid>
void sample_at_grid(context& ctx, const Operator& op, const Target& target, Input& input,
                    Grid& grid) {
  using R = typename Target::real;
  const auto image = materialize_for<R>(ctx, input, input.shape());
  Kernels<typename decltype(image)::value_type>::sample(ctx, op, image, make_source<R>(ctx, grid),
                                                        make_sink(ctx, target));
}

template <template <class> class Kernels, class Operator, class R, int Rank, class Targets,
          class Input, class Grid>
void differentiate_sampling(context& ctx, const Operator& op, [[maybe_unused]] bool nearest,
                            const source<R, Rank>& upstream, const Targets& targets, Input& input,
                            Grid& grid) {
  const auto points = make_source<R>(ctx, grid);
  if constexpr (wanted<decltype(item<0>(targets))>)
    Kernels<R>::input_gradient(ctx, op, upstream, points, make_sink<R>(ctx, item<0>(targets)));
  if constexpr (wanted<decltype(item<1>(targets))>) {
    if (nearest) return start_at_zero(ctx, item<1>(targets));
    const auto image = materialize_for<R>(ctx, input, input.shape());
    Kernels<typename decltype(image)::value_type>::grid_gradient(
        ctx, op, image, upstream, points, make_sink<R>(ctx, item<1>(targets)));
  }
}

template <class R, class Out, class Epilogue, class Input, class Grid>
void forward(context& ctx, const grid_sample_op<R>& op, const destination<R, Out, Epilogue>& target,
             Input& input, Grid& grid) {
  sample_at_grid<grid_sample_kernels>(ctx, op, target, input, grid);
}

template <class R, class Upstream, class Targets, class Input, class Grid>
void adjoint(context& ctx, const grid_sample_op<R>& op, const dims<4>& shape, const Upstream& d_out,
             const Targets& targets, Input& input, Grid& grid) {
  differentiate_sampling<grid_sample_kernels>(ctx, op, op.options.mode == interpolation::nearest,
                                              make_source<R>(ctx, d_out, shape), targets, input,
                                              grid);
}

template <class R, class Out, class Epilogue, class Input, class Grid>
void forward(context& ctx, const sample_volume_op<R>& op,
             const destination<R, Out, Epilogue>& target, Input& input, Grid& grid) {
  sample_at_grid<volume_kernels>(ctx, op, target, input, grid);
}

template <class R, class Upstream, class Targets, class Input, class Grid>
void adjoint(context& ctx, const sample_volume_op<R>& op, const dims<5>& shape,
             const Upstream& d_out, const Targets& targets, Input& input, Grid& grid) {
  differentiate_sampling<volume_kernels>(ctx, op, op.nearest, make_source<R>(ctx, d_out, shape),
                                         targets, input, grid);
}

}  // namespace strida::detail::STRIDA_CPU

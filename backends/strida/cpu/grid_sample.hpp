#pragma once

#include <strida/cpu/executor.hpp>
#include <strida/cpu/kernels/sampling/grid_sample/bytes/interface.hpp>
#include <strida/cpu/kernels/sampling/grid_sample/interface.hpp>

namespace strida::detail::STRIDA_CPU {

template <class Operator>
concept samples_grid = requires(const Operator& op) { is_nearest(op); };

template <samples_grid Operator, class R, class Out, class Epilogue, class Input, class Grid>
void forward(context& ctx, const Operator& op, const destination<R, Out, Epilogue>& target,
             Input& input, Grid& grid) {
  const auto image = [&] {
    if constexpr (std::same_as<value_t<Input&>, std::uint8_t>) {
      return materialize(ctx, input);
    } else {
      return materialize_for<R>(ctx, input, input.shape());
    }
  }();
  using T = typename decltype(image)::value_type;
  const auto points = make_source<R>(ctx, grid);
  if constexpr (std::same_as<T, std::uint8_t> && std::same_as<Out, view<T, 4>> &&
                is_fused_result<Epilogue>) {
    if (sample_bytes(ctx, op, image, points, target.out)) return;
  }
  grid_sample_kernels<T, Out::rank>::forward(ctx, op, image, points, make_sink(ctx, target));
}

template <template <class> class Operator, class R, int Rank, class Upstream, class Targets,
          class Input, class Grid>
  requires samples_grid<Operator<R>>
void adjoint(context& ctx, const Operator<R>& op, const dims<Rank>& shape, const Upstream& d_out,
             const Targets& targets, Input& input, Grid& grid) {
  const auto upstream = make_source<R>(ctx, d_out, shape);
  const auto points = make_source<R>(ctx, grid);
  if constexpr (wanted<decltype(item<0>(targets))>)
    grid_sample_kernels<R, Rank>::input_gradient(ctx, op, upstream, points,
                                                 make_sink<R>(ctx, item<0>(targets)));
  if constexpr (wanted<decltype(item<1>(targets))>) {
    if (is_nearest(op)) return start_at_zero(ctx, item<1>(targets));
    const auto image = materialize_for<R>(ctx, input, input.shape());
    grid_sample_kernels<typename decltype(image)::value_type, Rank>::grid_gradient(
        ctx, op, image, upstream, points, make_sink<R>(ctx, item<1>(targets)));
  }
}

}  // namespace strida::detail::STRIDA_CPU

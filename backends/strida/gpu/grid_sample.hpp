#pragma once

#include <strida/gpu/executor.hpp>
#include <strida/gpu/kernels/sampling/grid_sample/backward.hpp>
#include <strida/gpu/kernels/sampling/grid_sample/forward.hpp>

namespace strida::detail::gpu {

template <class Operator>
concept samples_grid = requires(const Operator& op) { sampling_of(op); };

template <class Gpu, template <class> class Operator, class Real, class Out, class Epilogue,
          class Input, class Grid>
  requires samples_grid<Operator<Real>>
void forward(context<Gpu>& ctx, const Operator<Real>& op,
             const destination<Real, Out, Epilogue>& target, Input& input, Grid& grid) {
  const auto image = materialize(ctx, input);
  sample(ctx, sampling_of(op), image, flatten(ctx, grid), target);
}

template <class Gpu, template <class> class Operator, class Real, int Rank, class Upstream,
          class Targets, class Input, class Grid>
  requires samples_grid<Operator<Real>>
void adjoint(context<Gpu>& ctx, const Operator<Real>& op, const dims<Rank>& shape,
             const Upstream& d_out, const Targets& targets, Input& input, Grid& grid) {
  const auto points = flatten(ctx, grid);
  sample_gradients(ctx, sampling_of(op), shape,
                   values_if<wanted<decltype(item<1>(targets))>>(ctx, input), points, d_out,
                   item<0>(targets), item<1>(targets));
}

}  // namespace strida::detail::gpu

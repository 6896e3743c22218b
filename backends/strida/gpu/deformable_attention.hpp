#pragma once

#include <strida/gpu/executor.hpp>
#include <strida/gpu/kernels/sampling/deformable_attention/backward.hpp>
#include <strida/gpu/kernels/sampling/deformable_attention/forward.hpp>

namespace strida::detail::gpu {

template <class Gpu, class Real, class Out, class Epilogue, class Value, class Locations,
          class Weights>
void forward(context<Gpu>& ctx, const deformable_attention_op<Real>& op,
             const destination<Real, Out, Epilogue>& target, Value& value, Locations& locations,
             Weights& weights) {
  const auto pixels = materialize(ctx, value);
  const auto points = flatten(ctx, locations);
  attend(ctx, op, pixels, points, flatten(ctx, weights), target);
}

template <class Gpu, class Real, class Upstream, class Targets, class Value, class Locations,
          class Weights>
void adjoint(context<Gpu>& ctx, const deformable_attention_op<Real>& op, const dims<3>& shape,
             const Upstream& d_out, const Targets& targets, Value& value, Locations& locations,
             Weights& weights) {
  constexpr bool reads_values =
      wanted<decltype(item<1>(targets))> || wanted<decltype(item<2>(targets))>;
  const auto pixels = values_if<reads_values>(ctx, value);
  const auto points = flatten(ctx, locations);
  attention_gradients(ctx, op, shape, pixels, points, flatten(ctx, weights), d_out,
                      item<0>(targets), item<1>(targets), item<2>(targets));
}

}  // namespace strida::detail::gpu

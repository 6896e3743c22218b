#pragma once

#include <strida/gpu/executor.hpp>
#include <strida/gpu/kernels/sparse/kernel_map/order.hpp>
#include <strida/gpu/kernels/sparse/kernel_map/pairs.hpp>
#include <strida/gpu/kernels/sparse/kernel_map/submanifold.hpp>
#include <strida/gpu/kernels/sparse/max_pool/backward.hpp>
#include <strida/gpu/kernels/sparse/sites/convert.hpp>
#include <strida/gpu/primitives/segment_reduce.hpp>
#include <strida/ops/sparse/sparse_max_pool3d.hpp>

namespace strida::detail::gpu {

template <class Gpu>
void build_kernel_map(context<Gpu>& ctx, const site_list& inputs, const site_window& window,
                      kernel_map<typename Gpu::space>& map) {
  map.is_submanifold() ? map_submanifold(ctx, inputs, window, map)
                       : map_by_sorting(ctx, inputs, window, map);
}

template <class Gpu, class Space, class Real, class Out, class Epilogue, class Values>
void forward(context<Gpu>& ctx, const sparse_max_pool3d_op<Space>& op,
             const destination<Real, Out, Epilogue>& target, Values& node) {
  const auto values = materialize(ctx, node);
  segment_reduce<Real, short_lists<typename decltype(values)::value_type>>(
      ctx, {op.inputs_of}, values, op.template fold<Real, ties::all>(), target.out.shape(), target);
}

template <class Gpu, class Space, class Upstream, class Targets, class Values>
void adjoint(context<Gpu>& ctx, const sparse_max_pool3d_op<Space>& op, const dims<2>& shape,
             const Upstream& d_out, const Targets& targets, Values& node) {
  using real = real_t<Values&>;
  const auto values = materialize(ctx, node);
  using stored = typename decltype(values)::value_type;
  if (op.options.ties == ties::first) {
    const auto winners = temporary<int32_t>(ctx, shape);
    segment_reduce<real, short_lists<stored>>(ctx, {op.inputs_of}, values,
                                              op.template fold<real, ties::first>(), shape,
                                              discarded{}, plain_destination(winners));
    return route_gradient<real>(ctx, op.outputs_of, values, to_node(winners), d_out,
                                item<0>(targets));
  }
  // A maximum is one of the values, so their own type holds it exactly.
  const auto maxima = temporary<stored>(ctx, shape);
  segment_reduce<real, short_lists<stored>>(
      ctx, {op.inputs_of}, values, op.template fold<real, ties::all>(), shape,
      make_destination<real>(maxima, fused_result<real, 2>{{}, shape}));
  route_gradient<real>(ctx, op.outputs_of, values, to_node(maxima), d_out, item<0>(targets));
}

}  // namespace strida::detail::gpu

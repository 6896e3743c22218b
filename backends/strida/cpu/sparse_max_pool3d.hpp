#pragma once

#include <strida/cpu/executor.hpp>
#include <strida/cpu/kernels/sparse/kernel_map/interface.hpp>
#include <strida/cpu/kernels/sparse/max_pool/interface.hpp>
#include <strida/cpu/kernels/sparse/sites/interface.hpp>
#include <strida/cpu/kernels/sparse/sites/sites.hpp>
#include <strida/cpu/primitives/rows.hpp>
#include <strida/cpu/primitives/segment_reduce.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R, class Dense>
void gather_sites(context& ctx, const site_list& sites, Dense& node, const dims<5>& shape,
                  const sink<R, 2>& out) {
  const auto dense = materialize_for<R>(ctx, node, shape);
  sparse_kernels<typename decltype(dense)::value_type>::gather(ctx, sites, dense, out);
}

template <class R, class Values>
void scatter_sites(context& ctx, const site_list& sites, Values& node, const dims<2>& shape,
                   const sink<R, 5>& out) {
  const auto values = materialize_for<R>(ctx, node, shape);
  sparse_kernels<typename decltype(values)::value_type>::scatter(ctx, sites, values, out);
}

template <class R, class Out, class Epilogue, class Dense>
void forward(context& ctx, const to_sparse_op& op, const destination<R, Out, Epilogue>& target,
             Dense& dense) {
  gather_sites<R>(ctx, op.sites, dense, dense.shape(), make_sink(ctx, target));
}

template <class Upstream, class Targets, class Dense>
void adjoint(context& ctx, const to_sparse_op& op, const dims<2>& shape, const Upstream& d_out,
             const Targets& targets, Dense&) {
  using R = real_t<Dense&>;
  scatter_sites<R>(ctx, op.sites, d_out, shape, make_sink<R>(ctx, item<0>(targets)));
}

template <class R, class Out, class Epilogue, class Values>
void forward(context& ctx, const to_dense_op& op, const destination<R, Out, Epilogue>& target,
             Values& values) {
  scatter_sites<R>(ctx, op.sites, values, values.shape(), make_sink(ctx, target));
}

template <class Upstream, class Targets, class Values>
void adjoint(context& ctx, const to_dense_op& op, const dims<5>& shape, const Upstream& d_out,
             const Targets& targets, Values&) {
  using R = real_t<Values&>;
  gather_sites<R>(ctx, op.sites, d_out, shape, make_sink<R>(ctx, item<0>(targets)));
}

template <class R, class Out, class Epilogue, class Values>
void forward(context& ctx, const sparse_max_pool3d_op<host_space>& op,
             const destination<R, Out, Epilogue>& target, Values& node) {
  const auto values = channel_rows(ctx, materialize_for<R>(ctx, node, node.shape()));
  segment_reduce(ctx, {op.inputs_of}, values, op.fold<R, ties::all>(),
                 results_to(make_sink(ctx, target)));
}

template <class Upstream, class Targets, class Values>
void adjoint(context& ctx, const sparse_max_pool3d_op<host_space>& op, const dims<2>& shape,
             const Upstream& d_out, const Targets& targets, Values& node) {
  using R = real_t<Values&>;
  const auto values = channel_rows(ctx, materialize_for<R>(ctx, node, node.shape()));
  using T = typename decltype(values)::value_type;
  const auto upstream = channel_rows(ctx, materialize_as<R, T>(ctx, d_out, shape));
  sparse_max_pool_kernels<T, typename decltype(upstream)::value_type>::backward(
      ctx, op, values, upstream, make_sink<R>(ctx, item<0>(targets)));
}

}  // namespace strida::detail::STRIDA_CPU

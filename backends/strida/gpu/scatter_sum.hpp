#pragma once

// It runs as `gather`'s backward pass does.

#include <strida/gpu/executor.hpp>
#include <strida/gpu/primitives/group_by.hpp>
#include <strida/ops/groups/scatter_sum.hpp>

namespace strida::detail::gpu {

template <class Gpu, class Real, class Out, class Epilogue, class Values, class Indices>
void forward(context<Gpu>& ctx, const scatter_sum_op& op,
             const destination<Real, Out, Epilogue>& target, Values& values, Indices& indices) {
  auto checked = checked_indices(indices, op.range());
  const auto places = flatten(ctx, checked).broadcast(values.shape());
  const auto terms = flatten(ctx, values);
  write_densely(ctx, target, [&](Real* out) {
    const auto sums = dense_view<typename Gpu::space>(out, target.out.shape());
    sum_gradients(ctx, gather_op<Real>{{}, op.axis}, values.shape(), terms,
                  make_pack(make_target(sums, false), no_gradient{}),
                  read_elements<Real>(to_node(sums)), read_elements<Real>(places));
  });
}

template <class Gpu, int Rank, class Upstream, class Targets, class Values, class Indices>
void adjoint(context<Gpu>& ctx, const scatter_sum_op& op, const dims<Rank>& shape,
             const Upstream& d_out, const Targets& targets, Values&, Indices& indices) {
  op.give_gradient(ctx, shape, d_out, item<0>(targets), indices);
}

}  // namespace strida::detail::gpu

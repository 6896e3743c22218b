#pragma once

#include <strida/gpu/executor.hpp>
#include <strida/gpu/kernels/products/matmul.hpp>
#include <strida/ops/products/matmul.hpp>

namespace strida::detail::gpu {

template <class Gpu, class Real, class Out, class Epilogue, class A, class B>
void forward(context<Gpu>& ctx, const matmul_op&, const destination<Real, Out, Epilogue>& target,
             A& a, B& b) {
  using T = operand_t<value_t<A&>, value_t<B&>>;
  const auto out = batched(target);
  const auto left = repeated(stored_as<T>(ctx, a, a.shape()), out.out.extent(0));
  multiply<Real>(ctx, left, repeated(stored_as<T>(ctx, b, b.shape()), out.out.extent(0)), out);
}

template <class Gpu, int Rank, class Upstream, class Targets, class A, class B>
void adjoint(context<Gpu>& ctx, const matmul_op&, const dims<Rank>& shape, const Upstream& d_out,
             const Targets& targets, A& a, B& b) {
  using T = gradient_operand_t<Upstream, value_t<A&>, value_t<B&>>;
  const int64_t batch = batched(shape).shape[0];
  const auto upstream = repeated(stored_as<T>(ctx, d_out, shape), batch);
  if constexpr (wanted<decltype(item<0>(targets))>) {
    matmul_op::give<compute_t<T>>(
        ctx, upstream, repeated(stored_as<T>(ctx, b, b.shape()), batch).permute({0, 2, 1}),
        item<0>(targets));
  }
  if constexpr (wanted<decltype(item<1>(targets))>) {
    matmul_op::give<compute_t<T>>(
        ctx, repeated(stored_as<T>(ctx, a, a.shape()), batch).permute({0, 2, 1}), upstream,
        item<1>(targets));
  }
}

}  // namespace strida::detail::gpu

#pragma once

#include <strida/cpu/executor.hpp>
#include <strida/cpu/kernels/products/matmul/interface.hpp>
#include <strida/ops/products/matmul.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R, class A, class B, class Target>
void multiply(context& ctx, const A& a, const B& b, const Target& target) {
  matmul_kernels<R>::multiply(ctx, make_source<R>(ctx, a), make_source<R>(ctx, b),
                              make_sink<R>(ctx, target));
}

template <class R, class Out, class Epilogue, class A, class B>
void forward(context& ctx, const matmul_op&, const destination<R, Out, Epilogue>& target, A& a,
             B& b) {
  const auto out = batched(target);
  const int64_t batch = out.out.extent(0);
  multiply<R>(ctx, repeated(materialize(ctx, a), batch), repeated(materialize(ctx, b), batch), out);
}

template <int Rank, class Upstream, class Targets, class A, class B>
void adjoint(context& ctx, const matmul_op&, const dims<Rank>& shape, const Upstream& d_out,
             const Targets& targets, A& a, B& b) {
  using R = real_t<A&, B&>;
  const int64_t batch = batched(shape).shape[0];
  const auto upstream = repeated(materialize(ctx, d_out, shape), batch);
  if constexpr (wanted<decltype(item<0>(targets))>)
    matmul_op::give<R>(ctx, upstream, repeated(materialize(ctx, b), batch).permute({0, 2, 1}),
                       item<0>(targets));
  if constexpr (wanted<decltype(item<1>(targets))>)
    matmul_op::give<R>(ctx, repeated(materialize(ctx, a), batch).permute({0, 2, 1}), upstream,
                       item<1>(targets));
}

}  // namespace strida::detail::STRIDA_CPU

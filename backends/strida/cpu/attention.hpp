#pragma once

#include <strida/cpu/executor.hpp>
#include <strida/cpu/kernels/products/attention/interface.hpp>

namespace strida::detail::STRIDA_CPU {

template <class... Offsets>
auto checked_sequences(context& ctx, const dense_attention_op& op, const Offsets&... offsets) {
  const auto both = op.list_sequences(ctx, offsets...);
  for (int64_t side = 0; side < int64_t{sizeof...(Offsets)}; ++side) {
    const sequences& list = side == 0 ? both.queries : both.keys;
    for (int64_t i = 0; i <= list.count; ++i) {
      const int64_t details[] = {side, list.length, i, list.offsets[i]};
      if (!list.is_in_order(i)) dense_attention_op::fail_offsets(details);
    }
  }
  return both;
}

template <class R, class Flat, int Rank>
auto source_by_head(context& ctx, const Flat& flat, const dims<Rank>& shape) {
  const auto map = dense_attention_op::by_head(shape);
  return make_source<R>(ctx, remap_operand(flat, map), map.shape);
}

template <class R, class Target>
auto sink_by_head(context& ctx, const Target& target) {
  if constexpr (wanted<Target>) {
    return make_sink<R>(ctx, remap_target(target, dense_attention_op::by_head(target.out.shape())));
  } else {
    return discarding_sink{};
  }
}

template <class Query, class Key, class Value, class... Offsets>
void validate(context& ctx, const dense_attention_op& op, Query&, Key&, Value&,
              Offsets&... offsets) {
  checked_sequences(ctx, op, offsets...);
}

template <class R, class Out, class Epilogue, class Query, class Key, class Value, class... Offsets>
void forward(context& ctx, const dense_attention_op& op,
             const destination<R, Out, Epilogue>& target, Query& q, Key& k, Value& v,
             Offsets&... offsets) {
  const auto [queries, keys] = checked_sequences(ctx, op, offsets...);
  dense_attention_kernels<R>::forward(
      ctx,
      {op, queries, keys, source_by_head<R>(ctx, q, q.shape()),
       source_by_head<R>(ctx, k, k.shape()), source_by_head<R>(ctx, v, v.shape())},
      sink_by_head<R>(ctx, target));
}

template <int Rank, class Upstream, class Targets, class Query, class Key, class Value,
          class... Offsets>
void adjoint(context& ctx, const dense_attention_op& op, const dims<Rank>& shape,
             const Upstream& d_out, const Targets& targets, Query& q, Key& k, Value& v,
             Offsets&... offsets) {
  using R = real_t<Query&, Key&, Value&>;
  const auto [queries, keys] = op.list_sequences(ctx, offsets...);
  dense_attention_kernels<R>::backward(
      ctx,
      {op, queries, keys, source_by_head<R>(ctx, q, q.shape()),
       source_by_head<R>(ctx, k, k.shape()), source_by_head<R>(ctx, v, v.shape())},
      source_by_head<R>(ctx, d_out, shape), if_wanted(sink_by_head<R>(ctx, item<0>(targets))),
      if_wanted(sink_by_head<R>(ctx, item<1>(targets))),
      if_wanted(sink_by_head<R>(ctx, item<2>(targets))));
}

}  // namespace strida::detail::STRIDA_CPU

#pragma once

#include <strida/cpu/grid_sample.hpp>
#include <strida/cpu/kernels/sampling/deformable_attention/interface.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R, class Out, class Epilogue, class Value, class Locations, class Weights>
void forward(context& ctx, const deformable_attention_op<R>& op,
             const destination<R, Out, Epilogue>& target, Value& value, Locations& locations,
             Weights& weights) {
  deformable_attention_kernels<R>::forward(
      ctx, op,
      {make_source<R>(ctx, materialize(ctx, value), value.shape()), make_source<R>(ctx, locations),
       make_source<R>(ctx, weights), format_of<R, value_t<Value&>>},
      make_sink(ctx, target));
}

template <class R, class Upstream, class Targets, class Value, class Locations, class Weights>
void adjoint(context& ctx, const deformable_attention_op<R>& op, const dims<3>& shape,
             const Upstream& d_out, const Targets& targets, Value& value, Locations& locations,
             Weights& weights) {
  deformable_attention_kernels<R>::backward(
      ctx, op,
      {make_source<R>(ctx, materialize(ctx, value), value.shape()), make_source<R>(ctx, locations),
       make_source<R>(ctx, weights), format_of<R, value_t<Value&>>},
      make_source<R>(ctx, d_out, shape),
      {if_wanted(make_sink<R>(ctx, item<0>(targets))),
       if_wanted(make_sink<R>(ctx, item<1>(targets))),
       if_wanted(make_sink<R>(ctx, item<2>(targets)))});
}

}  // namespace strida::detail::STRIDA_CPU

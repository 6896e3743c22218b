#pragma once

#include <strida/cpu/executor.hpp>
#include <strida/cpu/kernels/groups/segments/interface.hpp>
#include <strida/cpu/primitives/rows.hpp>
#include <strida/cpu/primitives/segment_reduce.hpp>

namespace strida::detail::STRIDA_CPU {

/// A gradient (N, C, ...) with a dense row for each position.
template <class R, class Upstream, int Rank>
const R* rows_by_group(context& ctx, const Upstream& d_out, const dims<Rank>& shape) {
  dims<Rank> order;
  for (int axis = 1; axis < Rank; ++axis) order[axis] = axis + 1 < Rank ? axis + 1 : 1;
  const auto channels_last = materialize(ctx, d_out, shape).permute(order);
  return dense_rows(ctx, make_source<R>(ctx, channels_last));
}

template <class R, class Out, class Epilogue, class Values>
void forward(context& ctx, const segment_sum_op<host_space>& op,
             const destination<R, Out, Epilogue>& target, Values& values) {
  segment_reduce(ctx, op.lists, channel_rows(ctx, materialize(ctx, values)),
                 sum_fold<R>{op.averages}, results_to(make_sink(ctx, target)));
}

template <int Rank, class Upstream, class Targets, class Values>
void adjoint(context& ctx, const segment_sum_op<host_space>& op, const dims<Rank>& shape,
             const Upstream& d_out, const Targets& targets, Values&) {
  using R = real_t<Values&>;
  segment_gradient_kernels<R>::backward(ctx, op.lists, rows_by_group<R>(ctx, d_out, shape),
                                        op.averages, nullptr, make_sink<R>(ctx, item<0>(targets)));
}

template <bool Position, class R, class Out, class Epilogue, class Values>
void forward(context& ctx, const segment_extreme_op<host_space, Position>& op,
             const destination<R, Out, Epilogue>& target, Values& values) {
  const auto rows = channel_rows(ctx, materialize(ctx, values));
  const auto fold = op.template fold<folded_t<Values&>>();
  if constexpr (Position) {
    segment_reduce(ctx, op.lists, rows, fold, {}, results_to(make_sink(ctx, target)));
  } else {
    segment_reduce(ctx, op.lists, rows, fold, results_to(make_sink(ctx, target)));
  }
}

template <class Upstream, class Targets, class Values>
void adjoint(context& ctx, const segment_extreme_op<host_space, false>& op, const dims<2>& shape,
             const Upstream& d_out, const Targets& targets, Values& values) {
  using R = real_t<Values&>;
  auto* const winners = ctx.memory.take<int32_t>(product(shape));
  segment_reduce(ctx, op.lists, channel_rows(ctx, materialize(ctx, values)),
                 extreme_fold<R, nans::skip, ties::first>{op.least}, {},
                 results_to(winners, shape[1]));
  segment_gradient_kernels<R>::backward(ctx, op.lists, rows_by_group<R>(ctx, d_out, shape), false,
                                        winners, make_sink<R>(ctx, item<0>(targets)));
}

template <class Values, class Positions, class Rows>
void forward_both(context& ctx, const segment_extreme_op<host_space, true>& op,
                  const Values& values, const Positions& positions, Rows& rows) {
  segment_reduce(ctx, op.lists, channel_rows(ctx, materialize(ctx, rows)),
                 op.fold<typename Values::real>(), results_to(make_sink(ctx, values)),
                 results_to(make_sink(ctx, positions)));
}

template <class R, class Out, class Epilogue, class Values, class Positions>
void forward(context& ctx, const segment_pick_op<host_space, R>& op,
             const destination<R, Out, Epilogue>& target, Values& values, Positions& positions) {
  forward_by_element(ctx, op, target, values, positions);
}

template <class R, class Upstream, class Targets, class Values, class Positions>
void adjoint(context& ctx, const segment_pick_op<host_space, R>& op, const dims<2>& shape,
             const Upstream& d_out, const Targets& targets, Values&, Positions& positions) {
  segment_gradient_kernels<R>::backward(ctx, op.lists, rows_by_group<R>(ctx, d_out, shape), false,
                                        dense_values<int32_t>(ctx, positions),
                                        make_sink<R>(ctx, item<0>(targets)));
}

template <class R, class Out, class Epilogue, class Values>
void forward(context& ctx, const segment_gather_op<host_space>& op,
             const destination<R, Out, Epilogue>& target, Values& values) {
  segment_gradient_kernels<R>::backward(ctx, op.lists,
                                        rows_by_group<R>(ctx, values, values.shape()), false,
                                        nullptr, make_sink(ctx, target));
}

template <class Upstream, class Targets, class Values>
void adjoint(context& ctx, const segment_gather_op<host_space>& op, const dims<2>& shape,
             const Upstream& d_out, const Targets& targets, Values&) {
  using R = real_t<Values&>;
  segment_reduce(ctx, op.lists, channel_rows(ctx, materialize_as<R>(ctx, d_out, shape)),
                 sum_fold<R>{}, results_to(make_sink<R>(ctx, item<0>(targets))));
}

template <class Out, class Epilogue, class Members>
void forward(context& ctx, const number_members_op<host_space>& op,
             const destination<int32_t, Out, Epilogue>& target, Members&) {
  write_densely(ctx, target, [&](int32_t* out) { write_numbers(op, out); });
}

template <class Out, class Epilogue, class Counts>
void forward(context& ctx, const list_offsets_op& op,
             const destination<int32_t, Out, Epilogue>& target, Counts& node) {
  const auto* const counts = dense_values<int32_t>(ctx, node);
  write_densely(ctx, target, [&](int32_t* out) {
    int64_t total = *out++ = 0;
    for (int64_t i = 0; i < node.shape()[0]; ++i)
      *out++ = static_cast<int32_t>(std::min(total += counts[i], op.capacity));
    *out = total > op.capacity ? 1 : 0;
  });
}

}  // namespace strida::detail::STRIDA_CPU

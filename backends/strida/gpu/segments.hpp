#pragma once

#include <strida/gpu/executor.hpp>
#include <strida/gpu/kernels/groups/segments/backward.hpp>
#include <strida/gpu/kernels/groups/segments/offsets.hpp>
#include <strida/gpu/primitives/group_by.hpp>
#include <strida/ops/groups/segment_reductions.hpp>

namespace strida::detail::gpu {

template <class Gpu, class Space, class Real, class Out, class Epilogue, class Values>
void forward(context<Gpu>& ctx, const segment_sum_op<Space>& op,
             const destination<Real, Out, Epilogue>& target, Values& values) {
  segment_reduce<Real>(ctx, op.lists, flatten(ctx, values), tree_sum_fold<Real>{op.averages},
                       target.out.shape(), target);
}

template <class Gpu, class Space, int Rank, class Upstream, class Targets, class Values>
void adjoint(context<Gpu>& ctx, const segment_sum_op<Space>& op, const dims<Rank>& shape,
             const Upstream& d_out, const Targets& targets, Values&) {
  using real = real_t<Values&>;
  segment_backward<real>(ctx, op.lists, rows_by_group<real>(ctx, d_out, shape), op.averages,
                         nullptr, item<0>(targets));
}

template <class Gpu, class Space, bool Position, class Result, class Out, class Epilogue,
          class Values>
void forward(context<Gpu>& ctx, const segment_extreme_op<Space, Position>& op,
             const destination<Result, Out, Epilogue>& target, Values& values) {
  using real = folded_t<Values&>;
  const auto rows = flatten(ctx, values);
  const auto fold = op.template fold<real>();
  if constexpr (Position) {
    segment_reduce<real>(ctx, op.lists, rows, fold, target.out.shape(), discarded{}, target);
  } else {
    segment_reduce<real>(ctx, op.lists, rows, fold, target.out.shape(), target);
  }
}

template <class Gpu, class Space, class Upstream, class Targets, class Values>
void adjoint(context<Gpu>& ctx, const segment_extreme_op<Space, false>& op, const dims<2>& shape,
             const Upstream& d_out, const Targets& targets, Values& values) {
  const auto winners = temporary<int32_t>(ctx, shape);
  forward(ctx, segment_extreme_op<Space, true>{{}, op.name, op.lists, op.least},
          plain_destination(winners), values);
  segment_backward<real_t<Values&>>(ctx, op.lists, d_out, false, winners.data(), item<0>(targets));
}

template <class Gpu, class Space, class Values, class Positions, class Rows>
void forward_both(context<Gpu>& ctx, const segment_extreme_op<Space, true>& op,
                  const Values& values, const Positions& positions, Rows& rows) {
  using real = typename Values::real;
  segment_reduce<real>(ctx, op.lists, flatten(ctx, rows), op.template fold<real>(),
                       values.out.shape(), values, positions);
}

template <class Gpu, class Space, class Real, class Out, class Epilogue, class Values,
          class Positions>
void forward(context<Gpu>& ctx, const segment_pick_op<Space, Real>& op,
             const destination<Real, Out, Epilogue>& target, Values& values, Positions& positions) {
  forward_by_element(ctx, op, target, values, positions);
}

template <class Gpu, class Space, class Real, class Upstream, class Targets, class Values,
          class Positions>
void adjoint(context<Gpu>& ctx, const segment_pick_op<Space, Real>& op, const dims<2>&,
             const Upstream& d_out, const Targets& targets, Values&, Positions& positions) {
  segment_backward<Real>(ctx, op.lists, d_out, false, dense_values<int32_t>(ctx, positions),
                         item<0>(targets));
}

template <class Gpu, class Space, class Real, class Out, class Epilogue, class Values>
void forward(context<Gpu>& ctx, const segment_gather_op<Space>& op,
             const destination<Real, Out, Epilogue>& target, Values& values) {
  segment_backward<Real>(ctx, op.lists, flatten(ctx, values), false, nullptr, target);
}

template <class Gpu, class Space, class Upstream, class Targets, class Values>
void adjoint(context<Gpu>& ctx, const segment_gather_op<Space>& op, const dims<2>& shape,
             const Upstream& d_out, const Targets& targets, Values& values) {
  using real = real_t<Values&>;
  segment_reduce<real>(ctx, op.lists, materialize(ctx, d_out, shape), tree_sum_fold<real>{},
                       values.shape(), item<0>(targets));
}

template <class Gpu, class Space, class Out, class Epilogue, class Members>
void forward(context<Gpu>& ctx, const number_members_op<Space>& op,
             const destination<int32_t, Out, Epilogue>& target, Members&) {
  write_densely(ctx, target, [&](int32_t* out) { write_numbers(ctx, op, out); });
}

template <class Gpu, class Out, class Epilogue, class Counts>
void forward(context<Gpu>& ctx, const list_offsets_op& op,
             const destination<int32_t, Out, Epilogue>& target, Counts& node) {
  const auto* const counts = dense_values<int32_t>(ctx, node);
  write_densely(ctx, target, [&](int32_t* out) {
    write_offsets(ctx, counts, node.shape()[0], op.capacity, out);
  });
}

}  // namespace strida::detail::gpu

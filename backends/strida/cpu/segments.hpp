#pragma once

#include <strida/cpu/executor.hpp>
#include <strida/cpu/kernels/groups/segments/interface.hpp>
#include <strida/cpu/primitives/rows.hpp>

namespace strida::detail::STRIDA_CPU {

template <class Values>
auto list_rows(context& ctx, const row_lists& lists, Values& node) {
  const auto values = channel_rows(ctx, materialize(ctx, node));
  return listed_rows<typename decltype(values)::value_type>{lists, values.data(), values.stride(0),
                                                            values.extent(1)};
}

template <class Out, int Rank>
group_results<Out> results_to(const sink<Out, Rank>& out) {
  return [&out](int64_t first, int64_t count, const Out* rows) {
    out.write_rows({{first, 0}, {count, out.shape[1]}}, rows, {out.shape[1], 1});
  };
}

template <class Out>
group_results<Out> results_to(Out* rows, int64_t channels) {
  return [rows, channels](int64_t first, int64_t count, const Out* found) {
    std::copy_n(found, count * channels, rows + first * channels);
  };
}

/// A gradient (N, C, ...) with a dense row for each position.
template <class R, class Upstream, int Rank>
const R* rows_by_group(context& ctx, const Upstream& d_out, const dims<Rank>& shape) {
  dims<Rank> order;
  for (int axis = 1; axis < Rank; ++axis) order[axis] = axis + 1 < Rank ? axis + 1 : 1;
  const auto channels_last = materialize(ctx, d_out, shape).permute(order);
  return dense_rows(ctx, make_source<R>(ctx, channels_last));
}

template <class R, class Out, class Epilogue, class Values>
void forward(context& ctx, const segment_sum_op& op, const destination<R, Out, Epilogue>& target,
             Values& node) {
  const auto rows = list_rows(ctx, op.lists, node);
  segment_kernels<std::remove_cvref_t<decltype(*rows.data)>>::sums(
      ctx, rows, op.averages, results_to(make_sink(ctx, target)));
}

template <bool Position, class R, class Out, class Epilogue, class Values>
void forward(context& ctx, const segment_extreme_op<Position>& op,
             const destination<R, Out, Epilogue>& target, Values& node) {
  const auto rows = list_rows(ctx, op.lists, node);
  using kernels = segment_kernels<std::remove_cvref_t<decltype(*rows.data)>>;
  if constexpr (Position) {
    kernels::positions(ctx, rows, op.sign, results_to(make_sink(ctx, target)));
  } else {
    kernels::extremes(ctx, rows, op.sign, results_to(make_sink(ctx, target)));
  }
}

template <int Rank, class Upstream, class Targets, class Values>
void adjoint(context& ctx, const segment_sum_op& op, const dims<Rank>& shape, const Upstream& d_out,
             const Targets& targets, Values&) {
  using R = real_t<Values&>;
  segment_gradient_kernels<R>::spread(ctx, op.lists, rows_by_group<R>(ctx, d_out, shape),
                                      op.averages, nullptr, make_sink<R>(ctx, item<0>(targets)));
}

template <class Upstream, class Targets, class Values>
void adjoint(context& ctx, const segment_extreme_op<false>& op, const dims<2>& shape,
             const Upstream& d_out, const Targets& targets, Values& node) {
  using R = real_t<Values&>;
  const auto rows = list_rows(ctx, op.lists, node);
  auto* const winners = ctx.memory.take<int32_t>(product(shape) + int64_t{cache_line});
  segment_kernels<std::remove_cvref_t<decltype(*rows.data)>>::positions(
      ctx, rows, op.sign, results_to(winners, shape[1]));
  segment_gradient_kernels<R>::spread(ctx, op.lists, rows_by_group<R>(ctx, d_out, shape), false,
                                      winners, make_sink<R>(ctx, item<0>(targets)));
}

}  // namespace strida::detail::STRIDA_CPU

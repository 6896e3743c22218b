#pragma once

// A row lies in one group, so backward is a gather.

#include <strida/gpu/executor.hpp>
#include <strida/gpu/kernels/groups/segments/folds.hpp>

namespace strida::detail::gpu {

template <class Gpu, class Real, class Out, class Epilogue, class Values>
void forward(context<Gpu>& ctx, const segment_sum_op& op,
             const destination<Real, Out, Epilogue>& target, Values& values) {
  using fold = std::conditional_t<floating<Real>, sum_fold<Real>, integer_sum_fold>;
  fold_lists<Real>(ctx, op.lists, fold{op.averages}, flatten(ctx, values), target);
}

template <class Gpu, bool Position, class Result, class Out, class Epilogue, class Values>
void forward(context<Gpu>& ctx, const segment_extreme_op<Position>& op,
             const destination<Result, Out, Epilogue>& target, Values& values) {
  using real = folded_t<Values&>;
  using fold =
      std::conditional_t<floating<real>, extreme_fold<real, Result>, integer_extreme_fold<Result>>;
  fold_lists<real>(ctx, op.lists, fold{static_cast<decltype(fold::sign)>(op.sign)},
                   flatten(ctx, values), target);
}

/// Writes 1 + its group for each row that counts.
struct name_owners_body {
  row_lists lists;
  int32_t* owners;

  STRIDA_KERNEL void operator()(int64_t slot) const {
    const int32_t group = owner_of(lists, static_cast<int32_t>(slot), static_cast<int32_t>(slot));
    if (group >= 0) owners[lists.members[slot]] = group + 1;
  }
};

template <class Real, class Shape, class Upstream, class Target>
struct spread_groups_body {
  row_lists lists;
  const int32_t* owners;
  bool averages;
  const int32_t* winners;  // (groups, channels), or null
  int64_t channels;
  reader<Real, Shape, 2, Upstream> upstream;
  writer<Shape, Target> d_values;

  STRIDA_KERNEL void operator()(const registers<typename Shape::index, 2>& at, int length) const {
    const int32_t group = owners[at[0]] - 1;
    registers<Real, Shape::width> run{};
    if (group >= 0) {
      run = upstream({group, at[1]}, length);
      STRIDA_UNROLL
      for (int i = 0; i < Shape::width; ++i) {
        if (averages) run[i] /= static_cast<Real>(lists.size(group));
        if (winners != nullptr && i < length && winners[group * channels + at[1] + i] != at[0])
          run[i] = 0;
      }
    }
    d_values(at, length, run);
  }
};

/// A gradient (N, C, ...) with a row for each position.
template <class Real, class Gpu, class Upstream, int Rank>
auto rows_by_group(context<Gpu>& ctx, const Upstream& d_out, const dims<Rank>& shape) {
  if constexpr (Rank == 2) {
    return d_out;
  } else {
    const auto rows = temporary<Real>(ctx, dims<2>{product(shape) / shape[1], shape[1]});
    evaluate(
        ctx,
        view<Real, Rank, typename Gpu::space>({}, rows.data(), shape, strides_with_inner(shape, 1)),
        d_out);
    return to_node(rows);
  }
}

template <class Real, class Gpu, class Upstream, class Target>
void spread_groups(context<Gpu>& ctx, const row_lists& lists, const Upstream& upstream,
                   bool averages, const int32_t* winners, const Target& target) {
  auto* const owners = ctx.template take_zeros<int32_t>(lists.slots);
  ctx.for_each_index(lists.slots, name_owners_body{lists, owners});
  const dims<2> shape = target.out.shape();
  with_run_shape<group_channels, 1>(fits_narrow(upstream, target), [&]<class Shape>(Shape) {
    for_each_run<Shape>(ctx, shape, target.out.strides(),
                        spread_groups_body<Real, Shape, Upstream, Target>{
                            lists, owners, averages, winners, shape[1], upstream, target});
  });
}

template <class Gpu, int Rank, class Upstream, class Targets, class Values>
void adjoint(context<Gpu>& ctx, const segment_sum_op& op, const dims<Rank>& shape,
             const Upstream& d_out, const Targets& targets, Values&) {
  using real = real_t<Values&>;
  spread_groups<real>(ctx, op.lists, rows_by_group<real>(ctx, d_out, shape), op.averages, nullptr,
                      item<0>(targets));
}

template <class Gpu, class Upstream, class Targets, class Values>
void adjoint(context<Gpu>& ctx, const segment_extreme_op<false>& op, const dims<2>& shape,
             const Upstream& d_out, const Targets& targets, Values& values) {
  const auto winners = temporary<int32_t>(ctx, shape);
  forward(ctx, segment_extreme_op<true>{op.name, op.lists, op.sign}, plain_destination(winners),
          values);
  spread_groups<real_t<Values&>>(ctx, op.lists, d_out, false, winners.data(), item<0>(targets));
}

}  // namespace strida::detail::gpu

#pragma once

#include <strida/gpu/executor.hpp>
#include <strida/gpu/kernels/points/searches/long_lists.hpp>
#include <strida/gpu/kernels/points/stacks.hpp>
#include <strida/gpu/primitives/group_by.hpp>
#include <strida/ops/points/group_points.hpp>

namespace strida::detail::gpu {

template <class Gpu, class Real, class Out, class Epilogue, class... Args>
void forward(context<Gpu>& ctx, const farthest_points_op<Real>& op,
             const destination<int32_t, Out, Epilogue>& target, Args&... args) {
  const auto clouds = list_clouds<Real>(ctx, op.name, args...);
  write_densely(ctx, target, [&](int32_t* out) {
    ctx.launch(clouds.count,
               farthest_points_kernel<Gpu, Real>{clouds, target.out.extent(1),
                                                 ctx.memory.template take<Real>(clouds.rows), out});
  });
}

template <class Gpu, class Real, class Out, class Epilogue, class... Args>
void forward(context<Gpu>& ctx, const neighbours_op<Real>& op,
             const destination<int32_t, Out, Epilogue>& target, Args&... args) {
  const auto both = list_both<Real>(ctx, op.name, args...);
  write_densely(ctx, target, [&](int32_t* out) {
    const int64_t k = target.out.extent(Out::rank - 1);
    if (!op.in_ball && k >= long_knn_kernel<Gpu, Real>::least_k)
      return ctx.launch(both.queries.rows, long_knn_kernel<Gpu, Real>{{op, both, k, out}});
    const query_teams<Gpu, Real> teams{op, both, k, out};
    op.in_ball ? ctx.launch(teams.blocks(), ball_query_kernel<Gpu, Real>{teams})
               : ctx.launch(teams.blocks(), knn_kernel<Gpu, Real>{teams});
  });
}

template <class Gpu, class Out, class Epilogue, class... Args>
void forward(context<Gpu>& ctx, const stack_indices_op& op,
             const destination<int32_t, Out, Epilogue>& target, Args&... args) {
  const stacked_lines lines(ctx, op, args...);
  generic_forward(
      ctx, stack_renumbering<Gpu>{op, lines, target.out.extent(1), ctx.reporter(raise_stack_index)},
      target);
}

// Features are grouped by the generic schedules.

template <class Gpu, picks_points Operator, class Real, class Out, class Epilogue, class... Args>
void forward(context<Gpu>& ctx, const Operator& op, const destination<Real, Out, Epilogue>& target,
             Args&... args) {
  forward_by_element(ctx, op, target, args...);
}

template <class Gpu, picks_points Operator, int Rank, class Upstream, class Targets, class... Args>
void adjoint(context<Gpu>& ctx, const Operator& op, const dims<Rank>& shape, const Upstream& d_out,
             const Targets& targets, Args&... args) {
  adjoint_by_element(ctx, op, shape, d_out, targets, args...);
}

}  // namespace strida::detail::gpu

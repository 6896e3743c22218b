#pragma once

#include <strida/gpu/executor.hpp>
#include <strida/gpu/kernels/points/searches/farthest.hpp>
#include <strida/gpu/kernels/points/searches/long_lists.hpp>
#include <strida/gpu/kernels/points/searches/neighbours.hpp>
#include <strida/gpu/kernels/points/stacks.hpp>
#include <strida/gpu/segments.hpp>
#include <strida/ops/points/group_points.hpp>
#include <strida/ops/points/radius_search.hpp>
#include <strida/ops/points/voxel_query.hpp>

namespace strida::detail::gpu {

template <class Gpu, class Real, class Out, class Epilogue, class... Args>
void forward(context<Gpu>& ctx, const farthest_points_op<Real>& op,
             const destination<int32_t, Out, Epilogue>& target, Args&... args) {
  const farthest_job<Real> job(ctx, op, target.out.shape(), args...);
  write_densely(ctx, target, [&](int32_t* out) { choose_farthest(ctx, job, out); });
}

template <class Gpu, class Real>
void search_balls(context<Gpu>& ctx, query_teams<Gpu, Real> teams) {
  const neighbour_job<Real>& job = teams.job;
  if (!point_tree<Real>::repays(ctx, job))
    return ctx.launch(teams.blocks(), ball_query_kernel<Gpu, Real>{teams});
  bool* const unfinished = ctx.memory.template take<bool>(job.queries.rows);
  ctx.launch(teams.blocks(), ball_query_kernel<Gpu, Real>{teams, unfinished});
  teams.chosen = unfinished;
  using walk = through_tree<Gpu, Real>;
  const walk tree{{ctx, job.points}, job.queries, job.op, true};
  job.counts != nullptr
      ? ctx.launch(teams.blocks(), count_in_ball_kernel<Gpu, Real>{teams, tree})
      : ctx.launch(teams.blocks(), best_points_kernel<Gpu, Real, walk>{teams, tree});
}

template <class Gpu, class Real>
void search(context<Gpu>& ctx, const neighbour_job<Real>& job) {
  query_teams<Gpu, Real> teams{job, {ctx, job.points}};
  if (job.op.in_ball || job.counts != nullptr) return search_balls(ctx, teams);
  // Lists of free length may be of both kinds.
  constexpr int64_t least_long = long_knn_kernel<Gpu, Real>::least_k;
  if (job.k >= least_long)
    ctx.launch(job.queries.rows, long_knn_kernel<Gpu, Real>{{job, teams.points, least_long}});
  if (job.begin == nullptr && job.k >= least_long) return;
  teams.longest = least_long - 1;
  if (!point_tree<Real>::repays(ctx, job))
    return ctx.launch(teams.blocks(), best_points_kernel<Gpu, Real, every_point<Gpu, Real>>{teams});
  ctx.launch(teams.blocks(), best_points_kernel<Gpu, Real, through_tree<Gpu, Real>>{
                                 teams, {{ctx, job.points}, job.queries, job.op, false}});
}

template <class Gpu, class Real, class Out, class Epilogue, class... Args>
void forward(context<Gpu>& ctx, const neighbours_op<Real>& op,
             const destination<int32_t, Out, Epilogue>& target, Args&... args) {
  search_into(ctx, op, static_cast<Real*>(nullptr), target, args...);
}

template <class Gpu, class Real, class Distances, class Indices, class... Args>
void forward_both(context<Gpu>& ctx, const neighbours_op<Real>& op, const Distances& distances,
                  const Indices& indices, Args&... args) {
  write_densely(ctx, distances, [&](Real* out) { search_into(ctx, op, out, indices, args...); });
}

template <class Gpu, class Real, bool Lists, class Out, class Epilogue, class... Args>
void forward(context<Gpu>& ctx, const radius_search_op<Real, Lists>& op,
             const destination<int32_t, Out, Epilogue>& target, Args&... args) {
  op.run(ctx, target, args...);
}

template <class Walk>
struct voxel_walk_body {
  static constexpr int resident_blocks = 2;  // The bounds of three loops take many registers.
  Walk walk;

  STRIDA_KERNEL void operator()(int64_t query) const { walk(query); }
};

template <class Gpu, class Real, class Out, class Epilogue, class... Args>
void forward(context<Gpu>& ctx, const voxel_query_op<Real>& op,
             const destination<int32_t, Out, Epilogue>& target, Args&... args) {
  walk_voxels(
      ctx, op, target,
      [&]<class Walk>(int64_t queries, const Walk& walk) {
        ctx.for_each_index(queries, voxel_walk_body<Walk>{walk});
      },
      args...);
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

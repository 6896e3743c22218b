#pragma once

#include <strida/gpu/executor.hpp>
#include <strida/gpu/kernels/groups/segments/grouping.hpp>
#include <strida/gpu/kernels/points/searches/long_lists.hpp>
#include <strida/ops/points/group_points.hpp>
#include <strida/ops/points/stack_indices.hpp>

namespace strida::detail::gpu {

inline void raise_counts(const int64_t* d) { fail_counts(bit_cast<const char*>(d[0]), d[1]); }

template <class Gpu>
struct stack_offsets_body {
  const char* operation;
  const int64_t* counts;
  int64_t clouds;
  int64_t rows;
  int32_t* begin;
  fault_reporter<Gpu> report;

  STRIDA_KERNEL void operator()(int64_t) const {
    if (!add_up_counts(counts, clouds, rows, begin))
      report(reinterpret_cast<int64_t>(operation), rows);
  }
};

template <class Gpu>
const int32_t* stack_offsets(context<Gpu>& ctx, const char* operation, const int64_t* counts,
                             int64_t clouds, int64_t rows) {
  auto* const begin = ctx.memory.template take<int32_t>(clouds + 1);
  ctx.for_each_index(1, stack_offsets_body<Gpu>{operation, counts, clouds, rows, begin,
                                                ctx.reporter(raise_counts)});
  return begin;
}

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

inline void raise_stack_index(const int64_t* d) { stack_indices_op::fail_index(d[0], d[1], d[2]); }

template <class Gpu>
struct stack_renumbering {
  using real = int32_t;

  stack_indices_op op;
  stacked_lines lines;
  int64_t width;
  fault_reporter<Gpu> report;

  STRIDA_KERNEL int32_t forward(const dims<2>& at) const {
    const int64_t cloud =
        first_where(lines.clouds, [&](int64_t each) { return lines.queries[each + 1] > at[0]; });
    if (cloud == lines.clouds) return -1;
    const int32_t first = lines.points[cloud];
    const int32_t size = lines.points[cloud + 1] - first;
    return op.renumber(lines.indices + at[0] * width, at[1], first, size,
                       [&](int32_t index) { report(index, at[0], size); });
  }
};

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

#pragma once

#include <strida/cpu/executor.hpp>
#include <strida/cpu/kernels/points/interface.hpp>
#include <strida/ops/points/grouping.hpp>

namespace strida::detail::STRIDA_CPU {

inline const int32_t* stack_offsets(context& ctx, const char* operation, const int64_t* counts,
                                    int64_t clouds, int64_t rows) {
  auto* const begin = ctx.memory.take<int32_t>(clouds + 1);
  if (!add_up_counts(counts, clouds, rows, begin)) fail_counts(operation, rows);
  return begin;
}

template <class R, class Out, class Epilogue, class... Args>
void forward(context& ctx, const farthest_points_op<R>& op,
             const destination<int32_t, Out, Epilogue>& target, Args&... args) {
  const auto clouds = list_clouds<R>(ctx, op.name, args...);
  write_densely(ctx, target, [&](int32_t* out) {
    point_kernels<R>::farthest(ctx, clouds, target.out.extent(1), out);
  });
}

template <class R, class Out, class Epilogue, class... Args>
void forward(context& ctx, const neighbours_op<R>& op,
             const destination<int32_t, Out, Epilogue>& target, Args&... args) {
  const auto both = list_both<R>(ctx, op.name, args...);
  write_densely(ctx, target, [&](int32_t* out) {
    point_kernels<R>::neighbours(ctx, op, both.points, both.queries,
                                 target.out.extent(Out::rank - 1), out);
  });
}

}  // namespace strida::detail::STRIDA_CPU

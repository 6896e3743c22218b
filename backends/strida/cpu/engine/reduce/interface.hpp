#pragma once

#include <strida/cpu/engine/tile_io.hpp>
#include <strida/expr/reducers.hpp>

namespace strida::detail::STRIDA_CPU {

/// Reduces `values`, of `extents`, along the axes where `kept` is 1.
struct reduction {
  const loop_body& values;
  const loop_body& epilogue;
  int rank;
  const int64_t* extents;
  const int64_t* kept;
  const strided_operand& out;
  const strided_operand& positions;  ///< its strides number the values; zeros if none are wanted
};

template <class Reducer>
struct reduce_kernels {
  static void reduce(context& ctx, const Reducer& reducer, const reduction& problem);

  /// One contiguous row, which needs no plan.
  static typename Reducer::accumulator fold_row(const context& ctx,
                                                const typename Reducer::input* row, int64_t count);
};

}  // namespace strida::detail::STRIDA_CPU

#if !defined(STRIDA_CPU_COMPILED)
#include <strida/cpu/engine/reduce/schedule.hpp>
#endif

#pragma once

#include <strida/cpu/engine/tile_io.hpp>
#include <strida/ops/sampling/grid_sample.hpp>

namespace strida::detail::STRIDA_CPU {

/// T is the input's type. Its gradient does not read it, so that kernel is found under R.
template <class T>
struct grid_sample_kernels {
  using R = compute_t<T>;

  static void sample(context& ctx, const grid_sample_op<R>& op, const view<const T, 4>& input,
                     const source<R, 4>& grid, const sink<R, 4>& out);

  static void input_gradient(context& ctx, const grid_sample_op<R>& op,
                             const source<R, 4>& upstream, const source<R, 4>& grid,
                             const sink<R, 4>& d_input);

  /// Not for nearest sampling, where it is zero.
  static void grid_gradient(context& ctx, const grid_sample_op<R>& op,
                            const view<const T, 4>& input, const source<R, 4>& upstream,
                            const source<R, 4>& grid, const sink<R, 4>& d_grid);
};

}  // namespace strida::detail::STRIDA_CPU

#if !defined(STRIDA_CPU_COMPILED)
#include <strida/cpu/kernels/sampling/grid_sample/schedule.hpp>
#endif

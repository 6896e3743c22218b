#pragma once

#include <strida/cpu/engine/tile_io.hpp>
#include <strida/ops/sampling/volume.hpp>

namespace strida::detail::STRIDA_CPU {

/// As `grid_sample_kernels`, for volumes.
template <class T>
struct volume_kernels {
  using R = compute_t<T>;

  static void sample(context& ctx, const sample_volume_op<R>& op, const view<const T, 5>& input,
                     const source<R, 5>& grid, const sink<R, 5>& out);

  static void input_gradient(context& ctx, const sample_volume_op<R>& op,
                             const source<R, 5>& upstream, const source<R, 5>& grid,
                             const sink<R, 5>& d_input);

  static void grid_gradient(context& ctx, const sample_volume_op<R>& op,
                            const view<const T, 5>& input, const source<R, 5>& upstream,
                            const source<R, 5>& grid, const sink<R, 5>& d_grid);
};

}  // namespace strida::detail::STRIDA_CPU

#if !defined(STRIDA_CPU_COMPILED)
#include <strida/cpu/kernels/sampling/volume/schedule.hpp>
#endif

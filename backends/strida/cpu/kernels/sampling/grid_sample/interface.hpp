#pragma once

#include <strida/cpu/engine/tile_io.hpp>
#include <strida/ops/sampling/grid_sample.hpp>
#include <strida/ops/sampling/volume.hpp>

namespace strida::detail::STRIDA_CPU {

/// T is the input's type. Its gradient does not read it, so that kernel is found under R.
template <class T, int Rank>
struct grid_sample_kernels {
  using R = blend_t<T>;
  using op_type = std::conditional_t<Rank == 4, grid_sample_op<R>, sample_volume_op<R>>;

  static void forward(context& ctx, const op_type& op, const view<const T, Rank>& input,
                      const source<R, Rank>& grid, const sink<R, Rank>& out);

  static void input_gradient(context& ctx, const op_type& op, const source<R, Rank>& upstream,
                             const source<R, Rank>& grid, const sink<R, Rank>& d_input);

  /// Not for nearest sampling, where it is zero.
  static void grid_gradient(context& ctx, const op_type& op, const view<const T, Rank>& input,
                            const source<R, Rank>& upstream, const source<R, Rank>& grid,
                            const sink<R, Rank>& d_grid);
};

template <class R>
bool is_nearest(const grid_sample_op<R>& op) {
  return op.options.mode == interpolation::nearest;
}

template <class R>
bool is_nearest(const sample_volume_op<R>& op) {
  return op.nearest;
}

}  // namespace strida::detail::STRIDA_CPU

#if !defined(STRIDA_CPU_COMPILED)
#include <strida/cpu/kernels/sampling/grid_sample/schedule.hpp>
#endif

#pragma once

#include <strida/cpu/engine/tile_io.hpp>
#include <strida/ops/regions/roi_align.hpp>

namespace strida::detail::STRIDA_CPU {

/// The input is taken as (N, channels, groups, H, W), where each bin is a group if the operator is
/// position-sensitive.
template <class R>
struct roi_align_kernels {
  /// With a `moved_axis`, it gives the derivative as upright rois move along that one.
  static void forward(context& ctx, const roi_align_op<R>& op, const view<const R, 2>& rois,
                      const source<R, 5>& in, const sink<R, 4>& out, int moved_axis = -1);

  static void backward(context& ctx, const roi_align_op<R>& op, const view<const R, 2>& rois,
                       const source<R, 4>& upstream, const sink<R, 5>& d_input);
};

}  // namespace strida::detail::STRIDA_CPU

#if !defined(STRIDA_CPU_COMPILED)
#include <strida/cpu/kernels/regions/roi_align/schedule.hpp>
#endif

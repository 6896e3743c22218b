#pragma once

#include <strida/cpu/engine/tile_io.hpp>
#include <strida/ops/regions/roi_pool.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R>
struct roi_pool_kernels {
  static void forward(context& ctx, const roi_pool_op<R>& op, const view<const R, 2>& rois,
                      const view<const R, 4>& image, const sink<R, 4>& out);

  static void backward(context& ctx, const roi_pool_op<R>& op, const view<const R, 2>& rois,
                       const view<const R, 4>& image, const source<R, 4>& upstream,
                       const sink<R, 4>& d_image);
};

}  // namespace strida::detail::STRIDA_CPU

#if !defined(STRIDA_CPU_COMPILED)
#include <strida/cpu/kernels/regions/roi_pool/schedule.hpp>
#endif

#pragma once

#include <strida/cpu/engine/tile_io.hpp>
#include <strida/ops/boxes/box_iou.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R, class Kind>
struct box_iou_kernels {
  static void all_pairs(context& ctx, const Kind& kind, const view<const R, 2>& rows,
                        const view<const R, 2>& cols, const sink<R, 2>& out);
};

}  // namespace strida::detail::STRIDA_CPU

#if !defined(STRIDA_CPU_COMPILED)
#include <strida/cpu/kernels/boxes/box_iou/schedule.hpp>
#endif

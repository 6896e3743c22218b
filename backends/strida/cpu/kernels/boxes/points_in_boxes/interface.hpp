#pragma once

#include <strida/cpu/engine/tile_io.hpp>
#include <strida/ops/boxes/points_in_boxes.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R, int Rank>
struct points_in_boxes_kernels {
  /// `points` is dense, and `boxes` is a dense (B, count, 7).
  static void locate(context& ctx, holding_boxes kind, const R* points, const R* boxes,
                     int64_t count, const sink<int32_t, Rank>& out);
};

}  // namespace strida::detail::STRIDA_CPU

#if !defined(STRIDA_CPU_COMPILED)
#include <strida/cpu/kernels/boxes/points_in_boxes/schedule.hpp>
#endif

#pragma once

#include <strida/cpu/engine/context.hpp>
#include <strida/ops/boxes/box_map.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R>
struct box_map_kernels {
  /// `boxes` is a dense (B, count, 7). `begin` and `out` are as `cell_lister` takes them.
  static void list_cells(context& ctx, holding_boxes kind, const dims<3>& cells,
                         const cloud_list<R>& clouds, const R* boxes, int64_t count,
                         const int32_t* begin, int32_t* out);
};

}  // namespace strida::detail::STRIDA_CPU

#if !defined(STRIDA_CPU_COMPILED)
#include <strida/cpu/kernels/boxes/box_map/schedule.hpp>
#endif

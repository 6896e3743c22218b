#pragma once

// Each point meets only the boxes that a grid finds near it.

#include <strida/cpu/kernels/boxes/box_map/box_grid.hpp>
#include <strida/cpu/kernels/boxes/box_map/interface.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R>
void box_map_kernels<R>::list_cells(context& ctx, holding_boxes kind, const dims<3>& cells,
                                    const cloud_list<R>& clouds, const R* boxes, int64_t count,
                                    const int32_t* begin, int32_t* out) {
  const auto rows = dense_view(boxes, dims<2>{clouds.count * count, +holding_boxes::given_fields});
  for (int64_t cloud = 0; cloud < clouds.count; ++cloud) {
    const workspace::scope scope(ctx.memory);
    auto* const prepared = ctx.memory.take<typename box_grid<R>::prepared>(count);
    for (int64_t box = 0; box < count; ++box)
      kind.prepare(rows, cloud * count + box, prepared[box]);
    const box_grid<R> grid(ctx, prepared, count);
    for_each_range(ctx, clouds.size(cloud), 1024, 16,
                   [&, grid, base = clouds.first(cloud)](int64_t first, int64_t end) {
                     for (int64_t row = base + first; row < base + end; ++row) {
                       cell_lister<R> found(cells, clouds.xyz, begin, out, row);
                       if (!found.has_room()) continue;
                       for (const int32_t box : grid.near(clouds.point(row))) {
                         found.offer(prepared[box], cloud * count + box);
                         if (!found.has_room()) break;
                       }
                     }
                   });
  }
}

}  // namespace strida::detail::STRIDA_CPU

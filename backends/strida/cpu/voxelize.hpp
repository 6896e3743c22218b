#pragma once

#include <algorithm>
#include <strida/cpu/executor.hpp>
#include <strida/cpu/kernels/groups/voxelize/features.hpp>
#include <strida/cpu/kernels/groups/voxelize/interface.hpp>
#include <strida/cpu/primitives/sort.hpp>
#include <strida/cpu/segments.hpp>
#include <tuple>

namespace strida::detail::STRIDA_CPU {

template <class Points>
void build_voxel_map(context& ctx, const Points& points, const scan_list& scans,
                     const voxel_grid& grid, voxel_storage<host_space>& map) {
  auto* const keys = ctx.memory.take<int64_t>(points.extent(0));
  for_each_range(ctx, points.extent(0), output_slots::grain, 4, [&](int64_t begin, int64_t end) {
    // Copies, which no store to a key can change.
    const auto [cells, cloud, to] = std::tuple(grid, points, keys);
    for (int64_t point = begin; point < end; ++point) {
      dims<4> site;
      to[point] = cells.locate(cloud, point, site) ? site_key(site, cells.shape) : -1;
    }
  });
  number_voxels(ctx, keys, scans, grid, map);
}

template <class Out, class Epilogue, class Points>
void forward(context& ctx, const voxel_coordinates_op& op,
             const destination<int32_t, Out, Epilogue>& target, Points& node) {
  const auto points = materialize(ctx, node);
  produce_tiles(ctx, make_sink(ctx, target), 2, [=](const box<2>& part, int32_t* tile) {
    for (int64_t point = part.origin[0]; point < part.origin[0] + part.shape[0]; ++point) {
      dims<4> site;
      const bool inside = op.grid.locate(points, point, site);
      STRIDA_UNROLL
      for (int axis = 1; axis < 4; ++axis) *tile++ = inside ? static_cast<int32_t>(site[axis]) : -1;
    }
  });
}

}  // namespace strida::detail::STRIDA_CPU

#pragma once

#include <strida/ascend/segments.hpp>
#include <strida/ascend/sparse.hpp>
#include <strida/cpu/voxelize.hpp>

namespace strida::detail::ascend {

template <class Points>
void group_points(context& ctx, const Points& points, scan_list scans, const voxel_grid& grid,
                  voxel_storage<space>& map) {
  host_mirror host(ctx, "voxelize", no_such_operator);
  host.run([&](auto& cpu) {
    voxel_storage<host_space> grouped{map.options, map.reserved, {}, {}, {}, {}};
    grouped.allocate_points(cpu, points.extent(0));
    if (map.reserved) grouped.allocate_voxels(cpu, grid.shape, map.sites.size());
    if (scans.offsets != nullptr) scans.offsets = host.fetch(scans.offsets, scans.count + 1);
    group_points(cpu, host.fetch(points), scans, grid, grouped);
    if (!map.reserved) map.allocate_voxels(ctx, grid.shape, grouped.sites.size());
    send(ctx, storage_access::storage(map.sites), storage_access::storage(grouped.sites));
    send(ctx, map.voxel_of.data(), grouped.voxel_of);
    send(ctx, map.points.data(), grouped.points);
    send(ctx, map.begin.data(), grouped.begin);
  });
}

}  // namespace strida::detail::ascend

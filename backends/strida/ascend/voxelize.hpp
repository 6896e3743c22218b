#pragma once

#include <strida/ascend/sparse.hpp>
#include <strida/cpu/voxelize.hpp>

namespace strida::detail::ascend {

template <class Points>
void build_voxel_map(context& ctx, const Points& points, scan_list scans, const voxel_grid& grid,
                     voxel_storage<space>& map) {
  host_mirror host(ctx, "voxelize", no_such_operator);
  host.run([&](auto& cpu) {
    voxel_storage<host_space> built{map.options, map.reserved};
    built.allocate_points(cpu, points.extent(0));
    if (map.reserved) built.allocate_voxels(cpu, grid.shape, map.sites.size());
    if (scans.offsets != nullptr) scans.offsets = host.fetch(scans.offsets, scans.count + 1);
    build_voxel_map(cpu, host.fetch(points), scans, grid, built);
    if (!map.reserved) map.allocate_voxels(ctx, grid.shape, built.sites.size());
    send(ctx, storage_access::storage(map.sites), storage_access::storage(built.sites));
    send(ctx, map.voxel_of.data(), built.voxel_of);
    send(ctx, map.points_of, built.points_of);
  });
}

}  // namespace strida::detail::ascend

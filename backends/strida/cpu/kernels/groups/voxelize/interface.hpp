#pragma once

#include <strida/cpu/engine/context.hpp>
#include <strida/ops/groups/voxelize.hpp>

namespace strida::detail::STRIDA_CPU {

/// `keys` has each point's cell within its scan, or -1, and is overwritten.
void number_voxels(context& ctx, int64_t* keys, const scan_list& scans, const voxel_grid& grid,
                   voxel_storage<host_space>& map);

}  // namespace strida::detail::STRIDA_CPU

#if !defined(STRIDA_CPU_COMPILED)
#include <strida/cpu/kernels/groups/voxelize/schedule.hpp>
#endif

#pragma once

// A hash table numbers the voxels as they first appear, so only the voxels need sorting, not the
// points.

#include <algorithm>
#include <strida/cpu/kernels/groups/voxelize/interface.hpp>
#include <strida/cpu/primitives/sites.hpp>

namespace strida::detail::STRIDA_CPU {

/// Gives keys the numbers 0, 1, 2, ... and counts their points.
class voxel_numbering {
 public:
  voxel_numbering(context& ctx, int64_t most)
      : voxels(ctx.memory.take<keyed_row>(2 * most)),
        bits_(64 - __builtin_clzll(most + most / 2 + 1)),
        slots_(ctx.memory.take<int32_t>(int64_t{1} << bits_)) {
    std::fill_n(slots_, int64_t{1} << bits_, -1);
  }

  /// -1 for a new key once there are `most`.
  int32_t number_of(int64_t key, int64_t most) {
    const std::uint64_t mask = (std::uint64_t{1} << bits_) - 1;
    std::uint64_t slot = static_cast<std::uint64_t>(key) * 0x9e3779b97f4a7c15U >> (64 - bits_);
    while (slots_[slot] >= 0 && voxels[slots_[slot]].key != key) slot = (slot + 1) & mask;
    if (slots_[slot] >= 0) return slots_[slot];
    overflowed = overflowed || count == most;
    if (count == most) return -1;
    voxels[count] = {key, count, 0};
    return slots_[slot] = count++;
  }

  keyed_row* voxels;  ///< `pair` counts the points; as many again follow, for sorting
  int32_t count = 0;
  bool overflowed = false;

 private:
  int bits_;
  int32_t* slots_;
};

/// Each key is replaced by its voxel's number. The map is written last, so that running out of
/// memory leaves a reserved one as it was.
STRIDA_CPU_DEFINITION void number_voxels(context& ctx, int64_t* keys, const scan_list& scans,
                                         const voxel_grid& grid, voxel_storage<host_space>& map) {
  const int64_t points = map.voxel_of.size();
  for (int64_t scan = 0; scan < scans.count; ++scan) {
    if (!scans.is_valid(scan))
      scans.fail_offsets(scan, scans.begin(scan), scans.begin(scan + 1), points);
  }
  std::fill(keys, keys + scans.begin(0), -1);
  std::fill(keys + scans.begin(scans.count), keys + points, -1);
  voxel_numbering numbering(ctx, std::min(points, scans.count * grid.options.max_voxels));
  for (int64_t scan = 0; scan < scans.count; ++scan) {
    const int64_t origin = site_key({scan, 0, 0, 0}, grid.shape);
    const int64_t most = numbering.count + grid.options.max_voxels;
    for (int64_t point = scans.begin(scan), end = scans.begin(scan + 1); point < end; ++point) {
      if (keys[point] >= 0) keys[point] = numbering.number_of(origin + keys[point], most);
      if (keys[point] >= 0) ++numbering.voxels[keys[point]].pair;
    }
  }
  const int32_t count = numbering.count;
  const keyed_row* const sorted =
      radix_sort(ctx, numbering.voxels, numbering.voxels + count, count, grid.bits);
  if (!map.reserved) map.allocate_voxels(ctx, grid.shape, count);

  auto* const rows = ctx.memory.take<int32_t>(count);  // by number
  auto* const next = ctx.memory.take<int32_t>(count);  // by row: its size, and then its next slot
  const site_writer sites = storage_access::storage(map.sites);
  sites.write_status(count, numbering.overflowed);
  sorted_site_writer writer(sites);
  for (int32_t place = 0; place < count; ++place) {
    const keyed_row& voxel = sorted[place];
    const int32_t row = rows[voxel.row] = grid.options.sorted ? place : voxel.row;
    writer.write(place, row, voxel.key);
    next[row] = voxel.pair;
  }
  int32_t* const begin = map.points_of.begin.data();
  int32_t* const members = map.points_of.members.data();
  int32_t listed = 0;
  for (int32_t row = 0; row < count; ++row)
    begin[row] = next[row] = std::exchange(listed, listed + next[row]);
  std::fill(begin + count, begin + sites.capacity + 1, listed);
  for (int64_t row = count; row < sites.capacity; ++row) sites.write_unused(row);
  std::fill(members + listed, members + points, -1);
  for (int32_t point = 0; point < points; ++point) {
    const int32_t row = map.voxel_of.data()[point] = keys[point] < 0 ? -1 : rows[keys[point]];
    if (row >= 0) members[next[row]++] = point;
  }
}

}  // namespace strida::detail::STRIDA_CPU

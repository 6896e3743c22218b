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
      : voxels(ctx.memory.take<keyed_row>(2 * most + 1)),
        bits_(64 - __builtin_clzll(to_unsigned(2 * most + 1))),
        slots_(ctx.memory.take<int32_t>(int64_t{1} << bits_)) {
    std::fill_n(slots_, int64_t{1} << bits_, -1);
  }

  void fetch(int64_t key) const { __builtin_prefetch(slots_ + home_of(key)); }

  /// Counts a point, and returns its key's number, or -1 for a new key once there are `most`.
  STRIDA_INLINE int32_t add(int64_t key, int64_t most) {
    // The next number has this key already, and an empty slot stands for it, so no branch asks
    // whether the key is new.
    voxels[count] = {key, count, 0};
    const std::uint64_t mask = (std::uint64_t{1} << bits_) - 1;
    const auto number_at = [&](std::uint64_t slot) {
      return slots_[slot] ^ (slots_[slot] >> 31 & ~count);
    };
    std::uint64_t slot = home_of(key);
    while (voxels[number_at(slot)].key != key) slot = (slot + 1) & mask;
    const int32_t number = number_at(slot);
    if (number == most) {
      overflowed = true;
      return -1;
    }
    slots_[slot] = number;
    count += number == count ? 1 : 0;
    ++voxels[number].pair;
    return number;
  }

  keyed_row* voxels;  ///< `pair` counts the points; as many again follow, for sorting
  int32_t count = 0;
  bool overflowed = false;

 private:
  std::uint64_t home_of(int64_t key) const {
    return static_cast<std::uint64_t>(key) * 0x9e3779b97f4a7c15U >> (64 - bits_);
  }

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
      constexpr int64_t ahead = 16;
      numbering.fetch(origin + keys[std::min(point + ahead, end - 1)]);
      if (keys[point] >= 0) keys[point] = numbering.add(origin + keys[point], most);
    }
  }
  const int32_t count = numbering.count;
  const int bits = grid.options.sorted || map.is_searched ? grid.bits : 0;
  const keyed_row* const sorted =
      radix_sort(ctx, numbering.voxels, numbering.voxels + count, count, bits);
  if (!map.reserved) map.allocate_voxels(ctx, grid.shape, count);

  auto* const rows = ctx.memory.take<int32_t>(count);  // by number
  auto* const next = ctx.memory.take<int32_t>(count);  // by row: its size, and then its next slot
  const site_writer sites = storage_access::storage(map.sites);
  sites.write_status(count, numbering.overflowed);
  const keyed_site_writer writer(sites);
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

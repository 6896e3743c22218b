#pragma once

// A stable sort by key puts each voxel's earliest point first, and that point stands for the voxel.
// Counting such points in their given order says which voxels fit, and numbers them. A second sort,
// by that number, lists the points.

#include <algorithm>
#include <cstdint>
#include <strida/gpu/primitives/group_by.hpp>
#include <strida/ops/groups/voxelize.hpp>

namespace strida::detail::gpu {

inline void raise_bad_offsets(const int64_t* d) { scan_list::fail_offsets(d[0], d[1], d[2], d[3]); }

/// Thread i serves both point i and scan i.
template <class Gpu, class Points>
struct key_points_body {
  Points points;
  scan_list scans;
  voxel_grid grid;
  keyed_values<std::uint64_t> items;
  fault_reporter<Gpu> report;

  STRIDA_KERNEL void operator()(int64_t i) const {
    if (i < scans.count && !scans.is_valid(i))
      report(i, scans.begin(i), scans.begin(i + 1), scans.points);
    if (i >= scans.points) return;
    dims<4> site{first_where(scans.count, [&](int64_t scan) { return scans.begin(scan + 1) > i; }),
                 0, 0, 0};
    const bool inside =
        site[0] < scans.count && i >= scans.begin(site[0]) && grid.locate(points, i, site);
    items.keys[i] =
        inside ? to_unsigned(site_key(site, grid.shape)) : std::uint64_t{1} << grid.bits;
    items.values[i] = static_cast<int32_t>(i);
  }
};

struct flag_earliest_body {
  keyed_values<std::uint64_t> sorted;
  std::uint64_t unused;
  int32_t* flags;  // by point

  STRIDA_KERNEL void operator()(int64_t i) const {
    flags[sorted.values[i]] =
        sorted.keys[i] != unused && (i == 0 || sorted.keys[i] != sorted.keys[i - 1]) ? 1 : 0;
  }
};

struct drop_late_voxels_body {
  keyed_values<std::uint64_t> sorted;
  const int32_t* arrivals;  // by point: the voxels seen up to it
  scan_list scans;
  std::uint64_t cells;  // of a scan
  int64_t most;
  int32_t* flags;  // by point

  STRIDA_KERNEL void operator()(int64_t i) const {
    const int32_t point = sorted.values[i];
    if (flags[point] == 0) return;
    const int64_t first = scans.begin(static_cast<int64_t>(sorted.keys[i] / cells));
    if (arrivals[point] - (first > 0 ? arrivals[first - 1] : 0) > most) flags[point] = 0;
  }
};

struct sort_flags_body {
  const int32_t* points;
  const int32_t* flags;
  int32_t* sorted_flags;

  STRIDA_KERNEL void operator()(int64_t i) const { sorted_flags[i] = flags[points[i]]; }
};

/// Thread i serves both the ith sorted point and voxel row i.
struct write_voxels_body {
  keyed_values<std::uint64_t> sorted;
  const int32_t* flags;     // by point: whether it stands for a voxel that is kept
  const int32_t* arrivals;  // by point: such voxels up to it
  const int32_t* places;    // by sorted point: the same
  const int32_t* needed;    // or null, if there are no points
  int64_t count;
  bool keeps_key_order;
  std::uint32_t no_row;
  site_writer sites;
  int32_t* voxel_of;
  keyed_values<std::uint32_t> by_point;

  STRIDA_KERNEL void operator()(int64_t i) const {
    const int64_t kept = count > 0 ? places[count - 1] : 0;
    if (i == 0) sites.write_status(kept, count > 0 && *needed > kept);
    if (i < sites.capacity && i >= kept) sites.write_unused(i);
    if (i >= count) return;
    const std::uint64_t key = sorted.keys[i];
    const int32_t point = sorted.values[i];
    const int32_t earliest =
        sorted.values[first_where(i, [&](int64_t k) { return sorted.keys[k] == key; })];
    const int32_t row =
        flags[earliest] == 0 ? -1 : (keeps_key_order ? places[i] : arrivals[earliest]) - 1;
    voxel_of[point] = row;
    by_point.keys[point] = row < 0 ? no_row : to_unsigned(row);
    by_point.values[point] = point;
    if (row >= 0 && point == earliest)
      sites.write(places[i] - 1, row, unravel(static_cast<int64_t>(key), sites.shape),
                  static_cast<int64_t>(key));
  }
};

template <class Gpu, class Points>
void build_voxel_map(context<Gpu>& ctx, const Points& points, const scan_list& scans,
                     const voxel_grid& grid, voxel_storage<typename Gpu::space>& map) {
  const int64_t count = points.extent(0);
  const keyed_values<std::uint64_t> items(ctx, count);
  ctx.for_each_index(
      std::max(count, scans.count),
      key_points_body<Gpu, Points>{points, scans, grid, items, ctx.reporter(raise_bad_offsets)});
  const keyed_values<std::uint64_t> by_key = sorted(ctx, items, count, grid.bits + 1);

  auto* const flags = ctx.memory.template take<int32_t>(count);
  ctx.for_each_index(count, flag_earliest_body{by_key, std::uint64_t{1} << grid.bits, flags});
  const int32_t* arrivals = running_sums(ctx, flags, count);
  const int32_t* const needed = count > 0 ? arrivals + count - 1 : nullptr;
  if (grid.options.max_voxels < count) {
    const std::uint64_t cells =
        to_unsigned(grid.shape[1]) * to_unsigned(grid.shape[2]) * to_unsigned(grid.shape[3]);
    ctx.for_each_index(count, drop_late_voxels_body{by_key, arrivals, scans, cells,
                                                    grid.options.max_voxels, flags});
    arrivals = running_sums(ctx, flags, count);
  }
  auto* const sorted_flags = ctx.memory.template take<int32_t>(count);
  ctx.for_each_index(count, sort_flags_body{by_key.values, flags, sorted_flags});
  const int32_t* const places = running_sums(ctx, sorted_flags, count);

  // The workspace is measured before the voxels are counted, so the second sort takes a bound.
  const int64_t most_rows =
      map.reserved ? map.sites.size() : std::min(count, scans.count * grid.options.max_voxels);
  if (!map.reserved)
    map.allocate_voxels(ctx, grid.shape, count > 0 ? ctx.read_back(places + count - 1) : 0);
  const site_writer sites = storage_access::storage(map.sites);
  const keyed_values<std::uint32_t> by_point(ctx, count);
  ctx.for_each_index(std::max(count, sites.capacity + 1),
                     write_voxels_body{by_key, flags, arrivals, places, needed, count,
                                       grid.options.sorted, static_cast<std::uint32_t>(most_rows),
                                       sites, map.voxel_of.data(), by_point});
  list_by_key(ctx, by_point, count, most_rows, sites.capacity, map.points_of.begin.data(),
              map.points_of.members.data());
}

}  // namespace strida::detail::gpu

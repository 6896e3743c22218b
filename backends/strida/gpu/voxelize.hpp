#pragma once

// A stable sort by key groups the points, with each voxel's earliest point first. Counting those
// earliest points in their given order says which voxels fit, and the points of the others are
// given the unused key and sorted again.

#include <algorithm>
#include <cstdint>
#include <strida/gpu/executor.hpp>
#include <strida/gpu/kernels/sparse/sites.hpp>
#include <strida/gpu/voxel_features.hpp>

namespace strida::detail::gpu {

inline void raise_bad_offsets(const int64_t* d) { scan_list::fail_offsets(d[0], d[1], d[2], d[3]); }

/// Thread i serves both point i and scan i.
template <class Gpu, class Points>
struct key_points_body {
  Points points;
  scan_list scans;
  voxel_grid grid;
  site_items items;
  fault_reporter<Gpu> report;

  STRIDA_KERNEL void operator()(int64_t i) const {
    if (i < scans.count && !scans.is_valid(i))
      report(i, scans.begin(i), scans.begin(i + 1), scans.points);
    if (i >= scans.points) return;
    dims<4> site{first_where(scans.count, [&](int64_t scan) { return scans.begin(scan + 1) > i; }),
                 0, 0, 0};
    const bool inside =
        site[0] < scans.count && i >= scans.begin(site[0]) && grid.locate(points, i, site);
    items.keys[i] = inside ? site_key(site, grid.shape) : std::uint64_t{1} << grid.bits;
    items.values[i] = static_cast<int32_t>(i);
  }
};

struct flag_earliest_body {
  site_items sorted;
  std::uint64_t unused;
  int32_t* flags;  // by point

  STRIDA_KERNEL void operator()(int64_t i) const {
    flags[sorted.values[i]] =
        sorted.keys[i] != unused && (i == 0 || sorted.keys[i] != sorted.keys[i - 1]) ? 1 : 0;
  }
};

struct drop_late_voxels_body {
  site_items sorted;
  const int32_t* arrivals;  // by point: the voxels seen up to it
  scan_list scans;
  std::uint64_t cells;  // of a scan
  int64_t most;
  std::uint64_t unused;
  std::uint64_t* keys;  // by point

  STRIDA_KERNEL void operator()(int64_t i) const {
    if (sorted.keys[i] == unused) return;
    const int64_t first = scans.begin(static_cast<int64_t>(sorted.keys[i] / cells));
    const int64_t earliest =
        first_where(i, [&](int64_t k) { return sorted.keys[k] == sorted.keys[i]; });
    if (arrivals[sorted.values[earliest]] - (first > 0 ? arrivals[first - 1] : 0) > most)
      keys[sorted.values[i]] = unused;
  }
};

/// Thread i serves both the ith sorted point and voxel row i.
struct write_voxels_body {
  site_items sorted;
  const int32_t* numbers;  // of each sorted point's voxel, from 1
  const int32_t* needed;   // or null, if there are no points
  int64_t count;
  std::uint64_t unused;
  site_writer sites;
  int32_t* voxel_of;
  int32_t* points;
  int32_t* begin;

  STRIDA_KERNEL void operator()(int64_t i) const {
    const int64_t kept = count > 0 ? numbers[count - 1] : 0;
    if (i == 0) sites.write_status(kept, count > 0 && *needed > kept);
    if (i <= sites.capacity && i >= kept) {
      begin[i] = static_cast<int32_t>(
          first_where(count, [&](int64_t k) { return sorted.keys[k] == unused; }));
      if (i < sites.capacity) sites.write_unused(i);
    }
    if (i >= count) return;
    const std::uint64_t key = sorted.keys[i];
    points[i] = sorted.values[i];
    voxel_of[sorted.values[i]] = key == unused ? -1 : numbers[i] - 1;
    if (key == unused || (i > 0 && key == sorted.keys[i - 1])) return;
    begin[numbers[i] - 1] = static_cast<int32_t>(i);
    sites.write(numbers[i] - 1, unravel(static_cast<int64_t>(key), sites.shape),
                static_cast<int64_t>(key));
  }
};

template <class Gpu, class Points>
void group_points(context<Gpu>& ctx, const Points& points, const scan_list& scans,
                  const voxel_grid& grid, voxel_storage<typename Gpu::space>& map) {
  const int64_t count = points.extent(0);
  const std::uint64_t unused = std::uint64_t{1} << grid.bits;
  const site_items items(ctx, count);
  auto* const flags = ctx.memory.template take<int32_t>(count);
  ctx.for_each_index(
      std::max(count, scans.count),
      key_points_body<Gpu, Points>{points, scans, grid, items, ctx.reporter(raise_bad_offsets)});
  site_items by_voxel = sorted(ctx, items, count, grid.bits + 1);
  const int32_t* arrivals = nullptr;
  if (grid.options.max_voxels < count) {
    ctx.for_each_index(count, flag_earliest_body{by_voxel, unused, flags});
    arrivals = running_sums(ctx, flags, count);
    const std::uint64_t cells = std::uint64_t{1} * grid.shape[1] * grid.shape[2] * grid.shape[3];
    ctx.for_each_index(count, drop_late_voxels_body{by_voxel, arrivals, scans, cells,
                                                    grid.options.max_voxels, unused, items.keys});
    by_voxel = sorted(ctx, items, count, grid.bits + 1);
  }
  ctx.for_each_index(count, flag_outputs_body{by_voxel.keys, unused, flags});
  const int32_t* const numbers = running_sums(ctx, flags, count);
  if (!map.reserved)
    map.allocate_voxels(ctx, grid.shape, count > 0 ? ctx.read_back(numbers + count - 1) : 0);
  const site_writer sites = storage_access::storage(map.sites);
  ctx.for_each_index(
      std::max(count, sites.capacity + 1),
      write_voxels_body{
          by_voxel, numbers,
          count > 0 ? (arrivals != nullptr ? arrivals : numbers) + count - 1 : nullptr, count,
          unused, sites, map.voxel_of.data(), map.points.data(), map.begin.data()});
}

template <class Gpu, class Out, class Epilogue, class Points>
void forward(context<Gpu>& ctx, const voxel_coordinates_op& op,
             const destination<int32_t, Out, Epilogue>& target, Points& points) {
  forward_by_element(ctx, op, target, points);
}

}  // namespace strida::detail::gpu

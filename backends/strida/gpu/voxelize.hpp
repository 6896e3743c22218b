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

template <class Points>
struct key_points_body {
  Points points;
  voxel_grid grid;
  site_items items;

  STRIDA_KERNEL void operator()(int64_t point) const {
    dims<4> site;
    items.keys[point] = grid.locate(points, point, site) ? site_key(site, grid.shape)
                                                         : std::uint64_t{1} << grid.bits;
    items.values[point] = static_cast<int32_t>(point);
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
  int64_t most;
  std::uint64_t unused;
  std::uint64_t* keys;  // by point

  STRIDA_KERNEL void operator()(int64_t i) const {
    const int64_t earliest =
        first_where(i, [&](int64_t k) { return sorted.keys[k] == sorted.keys[i]; });
    if (arrivals[sorted.values[earliest]] > most) keys[sorted.values[i]] = unused;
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
    if (i == 0) sites.write_count(count > 0 ? *needed : 0);
    if (i <= sites.capacity && i >= (count > 0 ? numbers[count - 1] : 0)) {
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
void group_points(context<Gpu>& ctx, const Points& points, const voxel_grid& grid,
                  voxel_storage<typename Gpu::space>& map) {
  const int64_t count = points.extent(0);
  const std::uint64_t unused = std::uint64_t{1} << grid.bits;
  const site_items items(ctx, count);
  auto* const flags = ctx.memory.template take<int32_t>(count);
  ctx.for_each_index(count, key_points_body<Points>{points, grid, items});
  site_items by_voxel = sorted(ctx, items, count, grid.bits + 1);
  const int32_t* arrivals = nullptr;
  if (grid.options.max_voxels < count) {
    ctx.for_each_index(count, flag_earliest_body{by_voxel, unused, flags});
    arrivals = running_sums(ctx, flags, count);
    ctx.for_each_index(count, drop_late_voxels_body{by_voxel, arrivals, grid.options.max_voxels,
                                                    unused, items.keys});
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

#pragma once

#include <algorithm>
#include <strida/cpu/executor.hpp>
#include <strida/cpu/kernels/voxelize/interface.hpp>
#include <strida/cpu/primitives/sort.hpp>
#include <strida/ops/groups/voxel_features.hpp>

namespace strida::detail::STRIDA_CPU {

template <class Points>
void group_points(context& ctx, const Points& points, const voxel_grid& grid,
                  voxel_storage<host_space>& map) {
  auto* const keys = ctx.memory.take<int64_t>(points.extent(0));
  for_each_range(ctx, points.extent(0), output_slots::grain, 4, [=](int64_t begin, int64_t end) {
    for (int64_t point = begin; point < end; ++point) {
      dims<4> site;
      keys[point] = grid.locate(points, point, site) ? site_key(site, grid.shape) : -1;
    }
  });
  group_keys(ctx, keys, grid, map);
}

// The forward passes that the generic schedule would repeat for each channel.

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

template <class R, class Out, class Epilogue, class Features, class List>
void forward(context& ctx, const voxel_points_op<R>&, const destination<R, Out, Epilogue>& target,
             Features& node, List& begin, List& points) {
  const auto features = read_elements<R>(flatten(ctx, node));
  produce_tiles(ctx, make_sink(ctx, target), 1, [&](const box<3>& part, R* tile) {
    const auto& [at, size] = part;
    std::fill_n(tile, product(size), R{});
    for (int64_t voxel = 0; voxel < size[0]; ++voxel) {
      const int64_t first = begin(at[0] + voxel) + at[1];
      const int64_t count = std::min(size[1], begin(at[0] + voxel + 1) - first);
      for (int64_t i = 0; i < count; ++i) {
        const int64_t point = points(first + i);
        for (int64_t c = 0; c < size[2]; ++c)
          tile[(voxel * size[1] + i) * size[2] + c] = features(point, at[2] + c);
      }
    }
  });
}

template <class R, class Upstream, class Targets, class Features, class List>
void adjoint(context& ctx, const voxel_points_op<R>& op, const dims<3>& shape,
             const Upstream& d_out, const Targets& targets, Features& features, List& begin,
             List& points) {
  adjoint_by_element(ctx, op, shape, d_out, targets, features, begin, points);
}

template <class R, class Out, class Epilogue, class Features, class List>
void forward(context& ctx, const voxel_mean_op<R>& op, const destination<R, Out, Epilogue>& target,
             Features& features, List& begin, List& points) {
  forward_by_element(ctx, op, target, features, begin, points);
}

template <class R, class Upstream, class Targets, class Features, class List>
void adjoint(context& ctx, const voxel_mean_op<R>& op, const dims<2>& shape, const Upstream& d_out,
             const Targets& targets, Features& features, List& begin, List& points) {
  adjoint_by_element(ctx, op, shape, d_out, targets, features, begin, points);
}

}  // namespace strida::detail::STRIDA_CPU

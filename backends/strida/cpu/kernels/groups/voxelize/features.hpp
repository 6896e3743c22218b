#pragma once

// voxel_points. Each point is visited once, for all its channels.

#include <algorithm>
#include <strida/cpu/engine/pointwise.hpp>
#include <strida/cpu/primitives/rows.hpp>
#include <strida/ops/groups/voxel_features.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R, class Out, class Epilogue, class Features, class List>
void forward(context& ctx, const voxel_points_op<R>&, const destination<R, Out, Epilogue>& target,
             Features& node, List& begin, List& points) {
  const auto rows = materialize(ctx, node);
  const int32_t* const first_slot = dense_values<int32_t>(ctx, begin);
  const int32_t* const members = dense_values<int32_t>(ctx, points);
  const auto deal = [=](const box<3> part, R* tile) {
    const auto [at, size] = part;
    std::fill_n(tile, product(size), R{});
    for (int64_t voxel = at[0]; voxel < at[0] + size[0]; ++voxel, tile += size[1] * size[2]) {
      const int64_t first = first_slot[voxel] + at[1];
      const int64_t count = std::min(size[1], first_slot[voxel + 1] - first);
      for (int64_t i = 0; i < count; ++i)
        copy_row(tile + i * size[2], &rows(members[first + i], at[2]), rows.stride(1), size[2]);
    }
  };
  produce_tiles(ctx, make_sink(ctx, target), 1, deal, false);
}

template <class R, class Upstream, class Targets, class Features, class List>
void adjoint(context& ctx, const voxel_points_op<R>&, const dims<3>& shape, const Upstream& d_out,
             const Targets& targets, Features&, List& begin, List& points) {
  const R* const upstream = dense_rows(ctx, make_source<R>(ctx, d_out, shape));
  sum_rows(ctx, make_sink<R>(ctx, item<0>(targets)), points.size(),
           [&](int64_t first, int64_t end, R* sums) {
             for (int64_t voxel = 0; voxel < shape[0]; ++voxel) {
               const int64_t count = std::min<int64_t>(begin(voxel + 1) - begin(voxel), shape[1]);
               for (int64_t i = 0; i < count; ++i) {
                 const int64_t point = points(begin(voxel) + i);
                 if (point >= first && point < end)
                   add_row(sums + (point - first) * shape[2],
                           upstream + (voxel * shape[1] + i) * shape[2], shape[2]);
               }
             }
           });
}

}  // namespace strida::detail::STRIDA_CPU

#pragma once

#include <strida/cpu/executor.hpp>
#include <strida/cpu/kernels/points/group_points/interface.hpp>
#include <strida/cpu/kernels/points/searches/interface.hpp>
#include <strida/cpu/segments.hpp>
#include <strida/ops/points/group_points.hpp>
#include <strida/ops/points/radius_search.hpp>
#include <strida/ops/points/stack_indices.hpp>
#include <strida/ops/points/voxel_query.hpp>

namespace strida::detail::STRIDA_CPU {

inline const int32_t* stack_offsets(context& ctx, const char* operation, const int64_t* counts,
                                    int64_t clouds, int64_t rows) {
  auto* const begin = ctx.memory.take<int32_t>(clouds + 1);
  if (!add_up_counts(counts, clouds, rows, begin)) fail_counts(operation, rows);
  return begin;
}

template <class R, class Out, class Epilogue, class... Args>
void forward(context& ctx, const farthest_points_op<R>& op,
             const destination<int32_t, Out, Epilogue>& target, Args&... args) {
  const farthest_job<R> job(ctx, op, target.out.shape(), args...);
  write_densely(ctx, target, [&](int32_t* out) { point_kernels<R>::farthest(ctx, job, out); });
}

template <class R>
tensor<int32_t, 1> keep_trees(context& ctx, const cloud_list<R>& clouds) {
  return point_kernels<R>::keep_trees(ctx, clouds);
}

template <class R>
void search(context& ctx, const neighbour_job<R>& job) {
  point_kernels<R>::neighbours(ctx, job);
}

template <class R, class Out, class Epilogue, class... Args>
void forward(context& ctx, const neighbours_op<R>& op,
             const destination<int32_t, Out, Epilogue>& target, Args&... args) {
  search_into(ctx, op, static_cast<R*>(nullptr), target, args...);
}

template <class R, class Distances, class Indices, class... Args>
void forward_both(context& ctx, const neighbours_op<R>& op, const Distances& distances,
                  const Indices& indices, Args&... args) {
  write_densely(ctx, distances, [&](R* out) { search_into(ctx, op, out, indices, args...); });
}

template <class R, bool Lists, class Out, class Epilogue, class... Args>
void forward(context& ctx, const radius_search_op<R, Lists>& op,
             const destination<int32_t, Out, Epilogue>& target, Args&... args) {
  op.run(ctx, target, args...);
}

template <class R, class Out, class Epilogue, class... Args>
void forward(context& ctx, const voxel_query_op<R>& op,
             const destination<int32_t, Out, Epilogue>& target, Args&... args) {
  const auto run = [&](int64_t queries, const auto& walk) {
    for_each_range(ctx, queries, 64, 128, [&](int64_t query, int64_t end) {
      for (const auto own = walk; query < end; ++query) own(query);
    });
  };
  walk_voxels(ctx, op, target, run, args...);
}

template <class Out, class Epilogue, class... Args>
void forward(context& ctx, const stack_indices_op& op,
             const destination<int32_t, Out, Epilogue>& target, Args&... args) {
  const stacked_lines lines(ctx, op, args...);
  const int64_t width = target.out.extent(1);
  write_densely(ctx, target, [&](int32_t* out) {
    for (int64_t cloud = 0; cloud < lines.clouds; ++cloud) {
      const int32_t first = lines.points[cloud];
      const int32_t size = lines.points[cloud + 1] - first;
      for (int64_t query = lines.queries[cloud]; query < lines.queries[cloud + 1]; ++query) {
        const auto refuse = [&](int32_t index) { op.fail_index(index, query, size); };
        for (int64_t k = 0; k < width; ++k)
          *out++ = op.renumber(lines.indices + query * width, k, first, size, refuse);
      }
    }
  });
}

/// Whether enough is read to repay interleaving the features' channels.
template <int Rank>
bool repays_interleaving(const dims<3>& features, const dims<Rank>& results) {
  return features[1] > 2 && features[2] > 0 && features[2] < highest<int32_t> &&
         product(results) > 0 && product(results) >= product(features) / 2;
}

template <picks_points Operator, class R, class Out, class Epilogue, class Features, class Indices,
          class... Weights>
void forward(context& ctx, const Operator& op, const destination<R, Out, Epilogue>& target,
             Features& features, Indices& indices, Weights&... weights) {
  if (!repays_interleaving(features.shape(), target.out.shape()))
    return forward_by_element(ctx, op, target, features, indices, weights...);
  const picked_points<R> picks{dense_values<int32_t>(ctx, indices),
                               dense_values<R>(ctx, weights)...};
  group_points_kernels<R, Out::rank>::forward(ctx, picks, make_source<R>(ctx, features),
                                              make_sink(ctx, target));
}

template <picks_points Operator, int Rank, class Upstream, class Targets, class Features,
          class Indices, class... Weights>
void adjoint(context& ctx, const Operator& op, const dims<Rank>& shape, const Upstream& d_out,
             const Targets& targets, Features& features, Indices& indices, Weights&... weights) {
  using R = typename Operator::real;
  if (!repays_interleaving(features.shape(), shape))
    return adjoint_by_element(ctx, op, shape, d_out, targets, features, indices, weights...);
  const picked_points<R> picks{dense_values<int32_t>(ctx, indices),
                               dense_values<R>(ctx, weights)...};
  group_points_kernels<R, Rank>::backward(ctx, picks, make_source<R>(ctx, d_out, shape),
                                          make_sink<R>(ctx, item<0>(targets)));
}

}  // namespace strida::detail::STRIDA_CPU

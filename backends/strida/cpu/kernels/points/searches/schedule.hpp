#pragma once

#include <algorithm>
#include <strida/cpu/kernels/points/searches/interface.hpp>
#include <strida/cpu/primitives/best_values.hpp>
#include <strida/cpu/primitives/point_tree.hpp>
#include <strida/cpu/simd/simd.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R>
struct farthest_state {
  R* own;                                  // each point's squared distance to those chosen
  R* under;                                // the largest of them under each child of each node
  typename point_tree<R>::index* numbers;  // and whose that is
};

/// A search uses one or the other.
template <class R>
struct neighbour_memory {
  R* short_list;  // ranks and indices, each in whole vectors, with a vector before it
  typename best_values<R>::entry* long_list;
};

}  // namespace strida::detail::STRIDA_CPU

#define STRIDA_CPU_KERNELS "strida/cpu/kernels/points/searches/kernels.inl"
#include <strida/cpu/simd/each_set.inl>

namespace strida::detail::STRIDA_CPU {

template <class R>
void point_kernels<R>::farthest(context& ctx, const cloud_list<R>& clouds, int64_t count,
                                int32_t* out) {
  using tree = point_tree<R>;
  const auto search =
      kernel_for(ctx, baseline::farthest_search<R>::run, avx2::farthest_search<R>::run);
  const workspace::scope scope(ctx.memory);
  const tree* const trees = build_trees(ctx, clouds);
  int64_t largest = 0;
  for (int64_t cloud = 0; cloud < clouds.count; ++cloud)
    largest = std::max(largest, clouds.size(cloud));
  const team crew(ctx, clouds.count, 256 * clouds.count * count);
  const auto own = crew.scratch<R>(tree::leaves_for(largest) * tree::leaf_size);
  const auto under = crew.scratch<R>(tree::nodes_for(largest) * tree::fan);
  const auto numbers = crew.scratch<typename tree::index>(tree::nodes_for(largest) * tree::fan);
  crew.run([&](int worker, int64_t cloud) {
    int32_t* const chosen = out + cloud * count;
    if (trees[cloud].first_number() == tree::unused)
      return std::fill(chosen, chosen + count, clouds.begin != nullptr ? -1 : 0);
    search(trees[cloud], clouds.xyz + 3 * clouds.first(cloud), count,
           {own[worker], under[worker], numbers[worker]}, chosen);
    for (int64_t i = 0; i < count; ++i) chosen[i] += clouds.first_index(cloud);
  });
}

template <class R, bool InBall, bool Long>
auto neighbour_kernel(const context& ctx) {
  return kernel_for(ctx, baseline::neighbour_search<R, InBall, Long>::run,
                    avx2::neighbour_search<R, InBall, Long>::run);
}

/// Whether the cloud's first `count` points fill a ball's list. For a ball that holds much of the
/// cloud that is quicker than the tree, in whose leaves those points lie scattered.
template <class R>
bool fills_from_first(const neighbours_op<R>& op, const R* xyz, int64_t count, const R* centre,
                      int64_t k, int32_t* list) {
  int64_t found = 0;
  for (int32_t i = 0; i < count && found < k; ++i, xyz += 3) {
    const R distance =
        formula::squared_length(xyz[0] - centre[0], xyz[1] - centre[1], xyz[2] - centre[2]);
    list[found] = i;
    found += is_finite(distance) && op.accepts(distance) ? 1 : 0;
  }
  return found == k;
}

template <class R>
void point_kernels<R>::neighbours(context& ctx, const neighbours_op<R>& op,
                                  const cloud_list<R>& clouds, const cloud_list<R>& queries,
                                  int64_t k, int32_t* out) {
  const int64_t longest = std::min(k, clouds.rows);
  const bool is_long = longest > 128;
  const int64_t per_task = std::clamp<int64_t>(8192 / (k + 1), 1, 64);
  const auto search =
      op.in_ball
          ? (is_long ? neighbour_kernel<R, true, true> : neighbour_kernel<R, true, false>)(ctx)
          : (is_long ? neighbour_kernel<R, false, true> : neighbour_kernel<R, false, false>)(ctx);
  const workspace::scope scope(ctx.memory);
  const point_tree<R>* const trees = build_trees(ctx, clouds);
  const team crew(ctx, ceil_div(queries.rows, per_task), queries.rows * (128 + 16 * k));
  const auto short_lists = crew.scratch<R>(is_long ? 0 : 2 * longest + int64_t{cache_line});
  const auto long_lists =
      crew.scratch<typename best_values<R>::entry>(is_long ? best_values<R>::room_for(longest) : 0);
  crew.run([&](int worker, int64_t task) {
    int64_t row = task * per_task;
    int64_t cloud = queries.begin == nullptr
                        ? row / queries.size(0)
                        : std::upper_bound(queries.begin, queries.begin + queries.count, row) -
                              queries.begin - 1;
    bool filled_early = false;  // The last ball did, so the next is likely to.
    for (; row < std::min((task + 1) * per_task, queries.rows); ++row) {
      while (row >= queries.first(cloud + 1)) ++cloud;
      const R* const query = queries.xyz + 3 * row;
      const int64_t most = std::min(k, clouds.size(cloud));
      const bool searches =
          most > 0 && is_finite(query[0]) && is_finite(query[1]) && is_finite(query[2]);
      int32_t* const list = out + row * k;
      const int64_t early = std::min(16 * most, clouds.size(cloud));
      int64_t found = searches ? most : 0;
      if (searches && !(filled_early && fills_from_first(op, clouds.xyz + 3 * clouds.first(cloud),
                                                         early, query, most, list)))
        found =
            search(trees[cloud], op, query, most, {short_lists[worker], long_lists[worker]}, list);
      filled_early = op.in_ball && found == k && k > 0 && list[k - 1] < early;
      for (int64_t i = 0; i < found; ++i) list[i] += clouds.first_index(cloud);
      std::fill(list + found, list + k, op.in_ball && found > 0 ? list[0] : op.none);
    }
  });
}

}  // namespace strida::detail::STRIDA_CPU

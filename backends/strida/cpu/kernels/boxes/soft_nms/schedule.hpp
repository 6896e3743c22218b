#pragma once

// The boxes lie in a k-d tree of their centres. Each pick depends on the last, so one thread does
// it.

#include <strida/cpu/kernels/boxes/soft_nms/interface.hpp>
#include <strida/cpu/primitives/best_entry.hpp>

namespace strida::detail::STRIDA_CPU {

/// What lies beside each leaf and node of the tree. A box that is gone has the row `unused`.
template <class R>
struct scored_tree {
  using tree = point_tree<R>;

  struct leaf {
    R boxes[4][tree::leaf_size];
    R scores[tree::leaf_size];
    typename tree::index rows[tree::leaf_size];
  };
  struct node {
    R bounds[4][tree::fan];
    R ranks[tree::fan];
    typename tree::index rows[tree::fan];
  };

  leaf* leaves;
  node* nodes;
  int32_t* places;  // of each row, among the leaves' boxes
};

}  // namespace strida::detail::STRIDA_CPU

#define STRIDA_CPU_KERNELS "strida/cpu/kernels/boxes/soft_nms/picks.inl"
#include <strida/cpu/simd/each_set.inl>

namespace strida::detail::STRIDA_CPU {

template <class R>
void soft_nms_kernels<R>::suppress(context& ctx, const soft_nms_problem<R>& problem) {
  const workspace::scope scope(ctx.memory);
  const int64_t count = problem.count;
  R* const centres = ctx.memory.take<R>(3 * count);
  for_each_range(ctx, count, 1024, 8, [&](int64_t first, int64_t end) {
    for (int64_t row = first; row < end; ++row) {
      for (int axis = 0; axis < 3; ++axis) {
        const R centre =
            axis < 2 ? problem.boxes[4 * row + axis] + problem.boxes[4 * row + axis + 2] : 0;
        centres[3 * row + axis] = is_finite(centre) ? centre : 0;
      }
    }
  });
  const point_tree<R>& tree = *build_trees(ctx, cloud_list<R>{centres, 1, count, 3, nullptr});
  const scored_tree<R> state{ctx.memory.take<typename scored_tree<R>::leaf>(tree.leaves_for(count)),
                             ctx.memory.take<typename scored_tree<R>::node>(tree.nodes_for(count)),
                             ctx.memory.take<int32_t>(count)};
  const int64_t picked =
      kernel_for(ctx, baseline::soft_picks<R>::run, avx2::soft_picks<R>::run)(problem, tree, state);
  for (int64_t place = picked; place < problem.out.capacity; ++place) problem.write(place, -1, 0);
  problem.out.write_count(picked);
}

}  // namespace strida::detail::STRIDA_CPU

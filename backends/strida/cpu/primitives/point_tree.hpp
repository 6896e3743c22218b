#pragma once

// A k-d tree of one cloud's finite points. Cuts are at medians, so outliers cost nothing, and equal
// coordinates are cut by index, so a search can skip repeated points that come too late. The tree
// is full but for its end, so its whole layout follows from the cloud's size.

#include <algorithm>
#include <strida/cpu/engine/threads.hpp>
#include <strida/ops/points/clouds.hpp>
#include <strida/ops/ranking/order.hpp>

namespace strida::detail::STRIDA_CPU {

/// A change to its layout needs a new `kept_trees::version`.
template <class R>
struct point_tree {
  static constexpr int leaf_size = 16;
  static constexpr int fan = 8;
  static constexpr int most_levels = 9;
  /// As wide as R, so that one mask serves both.
  using index = std::make_signed_t<order_key_t<R>>;
  static constexpr index unused = highest<int32_t>;

  /// Spare places lie at infinity, as do the bounds of spare children.
  struct leaf {
    R xyz[3][leaf_size];
    index indices[leaf_size];
  };
  struct node {
    R low[3][fan];
    R high[3][fan];
    index first[fan];  // the least index under each child
  };

  leaf* leaves;
  node* nodes;
  int32_t leaf_count;
  int32_t level_begin[most_levels + 1];  // level 0 lies just above the leaves
  int top;

  point_tree() = default;

  /// The tree of `points` points that lies, or is to be built, at `memory`.
  point_tree(std::byte* memory, int64_t points)
      : leaves(reinterpret_cast<leaf*>(memory)),
        nodes(reinterpret_cast<node*>(leaves + leaves_for(points))),
        leaf_count(static_cast<int32_t>(leaves_for(points))),
        level_begin{},
        top(0) {
    for (;; ++top) {
      level_begin[top + 1] = level_begin[top] + static_cast<int32_t>(ceil_div(children(top), fan));
      if (children(top) <= fan) break;
    }
  }

  /// Of all the nodes of a level.
  int32_t children(int level) const {
    return level == 0 ? leaf_count : level_begin[level] - level_begin[level - 1];
  }

  static int64_t leaves_for(int64_t points) {
    return std::max<int64_t>(ceil_div(points, leaf_size), 1);
  }
  static int64_t nodes_for(int64_t points) {
    int64_t total = 0;
    int64_t count = leaves_for(points);
    do {
      total += count = ceil_div(count, fan);
    } while (count > 1);
    return total;
  }
  static int64_t bytes_for(int64_t points) {
    return round_up(
        leaves_for(points) * int64_t{sizeof(leaf)} + nodes_for(points) * int64_t{sizeof(node)},
        cache_line);
  }
  static int64_t bytes_for(const cloud_list<R>& clouds) {
    int64_t bytes = 0;
    for (int64_t cloud = 0; cloud < clouds.count; ++cloud) bytes += bytes_for(clouds.size(cloud));
    return bytes;
  }

  /// A tree for each cloud, in turn from `memory` on.
  static point_tree* laid_out(context& ctx, const cloud_list<R>& clouds, std::byte* memory) {
    auto* const trees = ctx.memory.take<point_tree>(clouds.count);
    for (int64_t cloud = 0; cloud < clouds.count; memory += bytes_for(clouds.size(cloud++)))
      trees[cloud] = {memory, clouds.size(cloud)};
    return trees;
  }

  /// Fills trees that have been laid out.
  static void build(context& ctx, const cloud_list<R>& clouds, const point_tree* trees);

  /// The least index of a finite point, or `unused`.
  index first_number() const {
    const node& root = nodes[level_begin[top]];
    return *std::min_element(root.first, root.first + fan);
  }

  /// Gives a child the bounds of nothing.
  static void clear(node& parent, int64_t slot) {
    for (int axis = 0; axis < 3; ++axis) {
      parent.low[axis][slot] = infinity<R>;
      parent.high[axis][slot] = -infinity<R>;
    }
    parent.first[slot] = unused;
  }
};

/// A tree for each cloud, in workspace.
template <class R>
const point_tree<R>* build_trees(context& ctx, const cloud_list<R>& clouds) {
  using tree = point_tree<R>;
  const tree* const trees =
      tree::laid_out(ctx, clouds, ctx.memory.take<std::byte>(tree::bytes_for(clouds)));
  tree::build(ctx, clouds, trees);
  return trees;
}

}  // namespace strida::detail::STRIDA_CPU

#if !defined(STRIDA_CPU_COMPILED)
#include <strida/cpu/primitives/point_tree/schedule.hpp>
#endif

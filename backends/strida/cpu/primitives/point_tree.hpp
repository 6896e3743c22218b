#pragma once

// A k-d tree of one cloud's finite points. Cuts are at medians, so outliers cost nothing, and equal
// coordinates are cut by index, so a search can skip repeated points that come too late. The tree
// is full but for its end, so a node's children follow from its number.

#include <algorithm>
#include <strida/cpu/engine/threads.hpp>
#include <strida/ops/points/clouds.hpp>
#include <strida/ops/ranking/order.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R>
struct point_tree {
  static constexpr int leaf_size = 16;
  static constexpr int fan = 8;
  static constexpr int most_levels = 9;
  /// As wide as R, so that one mask serves both.
  using index = std::make_signed_t<order_key_t<R>>;
  static constexpr index unused = highest<int32_t>;

  /// Spare places lie at infinity, as do the bounds of spare children.
  struct alignas(cache_line) leaf {
    R xyz[3][leaf_size];
    index indices[leaf_size];
  };
  struct alignas(cache_line / 2) node {
    R low[3][fan];
    R high[3][fan];
    index first[fan];  // the least index under each child
  };
  struct entry {
    R xyz[3];
    index number;
  };

  leaf* leaves;
  node* nodes;
  int32_t level_begin[most_levels + 1];  // level 0 lies just above the leaves
  int top;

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

  /// The least index of a finite point, or `unused`.
  index first_number() const {
    const node& root = nodes[level_begin[top]];
    return *std::min_element(root.first, root.first + fan);
  }

  /// `entries` has room for the points, twice.
  void build(const R* xyz, int64_t size, entry* entries) {
    int64_t count = 0;
    for (int64_t i = 0; i < size; ++i, xyz += 3) {
      entries[count] = {{xyz[0], xyz[1], xyz[2]}, static_cast<index>(i)};
      count += is_finite(xyz[0]) && is_finite(xyz[1]) && is_finite(xyz[2]) ? 1 : 0;
    }
    cut(entries, count, entries + size);
    int64_t children = leaves_for(count);
    level_begin[0] = 0;
    for (top = 0;; ++top) {
      const int64_t parents = ceil_div(children, fan);
      level_begin[top + 1] = static_cast<int32_t>(level_begin[top] + parents);
      for (int64_t child = 0; child < parents * fan; ++child) {
        node& parent = nodes[level_begin[top] + child / fan];
        if (child >= children) {
          clear(parent, child % fan);
        } else if (top == 0) {
          fill(leaves[child], entries + child * leaf_size, count - child * leaf_size, parent,
               child % fan);
        } else {
          enclose(nodes[level_begin[top - 1] + child], parent, child % fan);
        }
      }
      if ((children = parents) == 1) return;
    }
  }

  /// Gives a child the bounds of nothing.
  static void clear(node& parent, int64_t slot) {
    for (int axis = 0; axis < 3; ++axis) {
      parent.low[axis][slot] = infinity<R>;
      parent.high[axis][slot] = -infinity<R>;
    }
    parent.first[slot] = unused;
  }

 private:
  static void fill(leaf& own, const entry* entries, int64_t count, node& parent, int64_t slot) {
    clear(parent, slot);
    for (int i = 0; i < leaf_size; ++i) {
      own.indices[i] = i < count ? entries[i].number : unused;
      parent.first[slot] = std::min(parent.first[slot], own.indices[i]);
      for (int axis = 0; axis < 3; ++axis) {
        own.xyz[axis][i] = i < count ? entries[i].xyz[axis] : infinity<R>;
        if (i >= count) continue;
        parent.low[axis][slot] = std::min(parent.low[axis][slot], own.xyz[axis][i]);
        parent.high[axis][slot] = std::max(parent.high[axis][slot], own.xyz[axis][i]);
      }
    }
  }

  static void enclose(const node& child, node& parent, int64_t slot) {
    for (int axis = 0; axis < 3; ++axis) {
      parent.low[axis][slot] = *std::min_element(child.low[axis], child.low[axis] + fan);
      parent.high[axis][slot] = *std::max_element(child.high[axis], child.high[axis] + fan);
    }
    parent.first[slot] = *std::min_element(child.first, child.first + fan);
  }

  /// The axis along which a sample is widest.
  static int widest_axis(const entry* entries, int64_t count) {
    R low[3] = {highest<R>, highest<R>, highest<R>};
    R high[3] = {lowest<R>, lowest<R>, lowest<R>};
    for (int64_t i = 0; i < count; i += count / 16 | 1) {
      for (int axis = 0; axis < 3; ++axis) {
        low[axis] = std::min(low[axis], entries[i].xyz[axis]);
        high[axis] = std::max(high[axis], entries[i].xyz[axis]);
      }
    }
    const R widths[] = {high[0] - low[0], high[1] - low[1], high[2] - low[2]};
    return static_cast<int>(std::max_element(widths, widths + 3) - widths);
  }

  static void cut(entry* entries, int64_t count, entry* spare) {
    if (count <= leaf_size) return;
    int64_t unit = leaf_size;
    while (unit * fan < count) unit *= fan;
    const int64_t left = ceil_div(count, unit) / 2 * unit;
    select(entries, count, left, widest_axis(entries, count), spare);
    cut(entries, left, spare);
    cut(entries + left, count - left, spare);
  }

  /// As std::nth_element, with partitions that have no branch to mispredict.
  static void select(entry* entries, int64_t count, int64_t wanted, int axis, entry* spare) {
    const auto before = [axis](const entry& a, const entry& b) {
      return (int{a.xyz[axis] < b.xyz[axis]} |
              (int{a.xyz[axis] == b.xyz[axis]} & int{b.number > a.number})) != 0;
    };
    for (int rounds = 0; wanted > 0 && wanted < count; ++rounds) {
      if (count < 4 || rounds > 64)
        return std::nth_element(entries, entries + wanted, entries + count, before);
      const entry& a = entries[count / 4];
      const entry& b = entries[count / 2];
      const entry& c = entries[count - 1 - count / 8];
      const entry pivot =
          std::max(std::min(a, b, before), std::min(std::max(a, b, before), c, before), before);
      int64_t lower = 0;
      for (int64_t i = 0; i < count; ++i) {
        const entry each = entries[i];
        entries[lower] = spare[i - lower] = each;
        lower += before(each, pivot) ? 1 : 0;
      }
      std::copy_n(spare, count - lower, entries + lower);
      if (wanted < lower) {
        count = lower;
      } else {
        entries += lower;
        count -= lower;
        wanted -= lower;
      }
    }
  }
};

/// A tree for each cloud, in workspace.
template <class R>
const point_tree<R>* build_trees(context& ctx, const cloud_list<R>& clouds) {
  using tree = point_tree<R>;
  int64_t leaves = 0;
  int64_t nodes = 0;
  int64_t largest = 0;
  for (int64_t cloud = 0; cloud < clouds.count; ++cloud) {
    leaves += tree::leaves_for(clouds.size(cloud));
    nodes += tree::nodes_for(clouds.size(cloud));
    largest = std::max(largest, clouds.size(cloud));
  }
  auto* const trees = ctx.memory.take<tree>(clouds.count);
  auto* next_leaf = ctx.memory.take<typename tree::leaf>(leaves);
  auto* next_node = ctx.memory.take<typename tree::node>(nodes);
  for (int64_t cloud = 0; cloud < clouds.count; ++cloud) {
    trees[cloud].leaves =
        std::exchange(next_leaf, next_leaf + tree::leaves_for(clouds.size(cloud)));
    trees[cloud].nodes = std::exchange(next_node, next_node + tree::nodes_for(clouds.size(cloud)));
  }
  const team crew(ctx, clouds.count, 64 * clouds.rows);
  const auto entries = crew.scratch<typename tree::entry>(2 * largest);
  crew.run([&](int worker, int64_t cloud) {
    trees[cloud].build(clouds.xyz + 3 * clouds.first(cloud), clouds.size(cloud), entries[worker]);
  });
  return trees;
}

}  // namespace strida::detail::STRIDA_CPU

#pragma once

// Keeps a hot segment from falling to one thread. Items lie in a list, sorted by their owner, and
// each has a row of numbers. A node holds the sum of 32, 32^2, ... aligned items of one owner, so
// the sum over any owner takes a number of steps that is logarithmic, in an order that is fixed.

#include <strida/gpu/engine/runs.hpp>

namespace strida::detail::gpu {

template <class Real>
class sum_tree {
 public:
  static constexpr int fan_bits = 5;
  static constexpr int fan = 1 << fan_bits;
  static constexpr int32_t mixed = -1;  // the owner of a node whose items have several

  /// For fewer than 2^31 items, of which no owner has more than `most`.
  template <class Gpu>
  sum_tree(context<Gpu>& ctx, int64_t items, int64_t most, int64_t width)
      : items_(static_cast<int32_t>(items)), width_(width) {
    int64_t nodes = 0;
    for (; most >> (fan_bits * (levels_ + 1)) > 0; ++levels_)
      nodes += items >> (fan_bits * (levels_ + 1));
    owners_ = ctx.memory.template take<int32_t>(nodes);
    rows_ = ctx.memory.template take<Real>(nodes * width);
  }

  /// The nodes of the lowest level, whose owners and rows the caller writes.
  int64_t leaves() const { return levels_ > 0 ? items_ >> fan_bits : 0; }
  STRIDA_KERNEL int32_t& owner(int32_t node) const { return owners_[node]; }
  STRIDA_KERNEL Real* row(int32_t node) const { return rows_ + node * width_; }

  template <class Gpu>
  void sum_upper_levels(const context<Gpu>& ctx) const {
    for (int32_t level = 1, below = 0; level < levels_; ++level) {
      const int32_t children = items_ >> (fan_bits * level);
      const dims<2> shape{children >> fan_bits, width_};
      for_each_run<one_element>(ctx, shape, row_major(shape),
                                sum_children_body{*this, below, below + children});
      below += children;
    }
  }

  /// Whether a node starts at `item`, and ends with the owner's items or before.
  STRIDA_KERNEL static bool starts_node(int32_t item, int32_t end) {
    return ((item & (fan - 1)) == 0) & (end - item >= fan);
  }

  /// Returns the row of the largest such node, and moves `item` past it.
  STRIDA_KERNEL const Real* take_node(int32_t& item, int32_t end) const {
    int32_t first = 0;
    int bits = fan_bits;
    while (starts_node(item >> bits, end >> bits)) {
      first += items_ >> bits;
      bits += fan_bits;
    }
    const int32_t node = first + (item >> bits);
    item += 1 << bits;
    return row(node);
  }

  struct sum_children_body;

 private:
  int32_t items_;
  int levels_ = 0;
  int64_t width_;
  int32_t* owners_;
  Real* rows_;
};

template <class Real>
struct sum_tree<Real>::sum_children_body {
  sum_tree tree;
  int32_t first_child;
  int32_t first_parent;

  STRIDA_KERNEL void operator()(const registers<int64_t, 2>& at, int) const {
    const auto parent = static_cast<int32_t>(first_parent + at[0]);
    const auto child = static_cast<int32_t>(first_child + at[0] * fan);
    const int32_t owner =
        tree.owner(child) == tree.owner(child + fan - 1) ? tree.owner(child) : mixed;
    if (at[1] == 0) tree.owner(parent) = owner;
    if (owner == mixed) return;
    Real sum{};
    for (int i = 0; i < fan; ++i) sum += tree.row(child + i)[at[1]];
    tree.row(parent)[at[1]] = sum;
  }
};

}  // namespace strida::detail::gpu

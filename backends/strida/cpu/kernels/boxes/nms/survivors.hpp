#pragma once

// The boxes that have been kept. Once they are many, all the boxes are dealt into the leaves of a
// k-d tree, by centre and size, and each node holds the bounds of the survivors under it. A box
// then meets only those that could suppress it, whatever the mix of sizes and shapes.

#include <algorithm>
#include <cmath>
#include <limits>
#include <new>
#include <strida/cpu/primitives/point_tree.hpp>
#include <strida/cpu/simd/simd.hpp>
#include <strida/ops/boxes/nms.hpp>

namespace strida::detail::STRIDA_CPU {

/// Ranges of x, y and area.
template <class R>
struct box_bounds {
  R low[3];
  R high[3];

  /// If not, the box overlaps nothing.
  bool is_proper() const {
    const auto holds = [&](int axis) { return !is_nan(low[axis]) && low[axis] <= high[axis]; };
    return holds(0) && holds(1) && is_finite(low[2]) && low[2] > 0;
  }
};

/// With a `share` of 0 these are a prepared box's own bounds. Otherwise, any box that covers more
/// than that share of it reaches down to `high` and up to `low`, which may then be the greater.
template <class R>
box_bounds<R> bounds_of(upright_boxes, const R* box, R share) {
  const R x = share * (box[2] - box[0]);
  const R y = share * (box[3] - box[1]);
  return {{box[0] + x, box[1] + y, box[4]}, {box[2] - x, box[3] - y, box[4]}};
}

/// A box that covers half of this one holds its centre, and no more can be said. The slack is for
/// the rounding in `common_area`.
template <class R>
box_bounds<R> bounds_of(rotated_boxes, const R* box, R share) {
  const R part = std::max<R>(1 - 2 * share, 0);
  const R slack = 32 * std::numeric_limits<R>::epsilon() * (box[2] + box[3]);
  const R x = part * (std::abs(box[2] * box[4]) + std::abs(box[3] * box[5])) + slack;
  const R y = part * (std::abs(box[2] * box[5]) + std::abs(box[3] * box[4])) + slack;
  const R area = 4 * box[2] * box[3];
  return {{box[0] - x, box[1] - y, area}, {box[0] + x, box[1] + y, area}};
}

/// A little wider than half the reach, since a squared distance rounds and may underflow.
template <class R>
box_bounds<R> bounds_of(box_centres, const R* box, R) {
  const R radius = R(1.01) * box[3] + std::sqrt(std::numeric_limits<R>::min());
  return {{box[0] - radius, box[1] - radius, 1}, {box[0] + radius, box[1] + radius, 1}};
}

template <class List, class R, class Kind>
class survivors {
  using tree = point_tree<R>;

 public:
  using fields = R[Kind::fields];

  /// `memory` is for a list of the survivors, until there is a tree, and then of a batch's.
  survivors(const nms_problem<R, Kind>& problem, R* memory)
      : problem_(problem), memory_(memory), listed_(memory) {}

  int64_t size() const { return size_; }
  bool has_tree() const { return leaves_ != nullptr; }

  /// Makes a place for each of `count` boxes, which prepare(i, box) gives, and fills those for
  /// which is_kept(i).
  template <class Prepare, class IsKept>
  void plant_tree(context& ctx, int64_t count, const Prepare& prepare, const IsKept& is_kept) {
    fields box;
    R* const places = ctx.memory.take<R>(3 * count);
    for (int64_t i = 0; i < count; ++i) {
      prepare(i, box);
      const auto [low, high] = bounds_of(problem_.kind, box, R{});
      const R place[] = {low[0] / 2 + high[0] / 2, low[1] / 2 + high[1] / 2,
                         std::max(high[0] / 2 - low[0] / 2, high[1] / 2 - low[1] / 2)};
      // The tree would leave out a point that is not finite.
      for (int axis = 0; axis < 3; ++axis)
        places[3 * i + axis] = is_finite(place[axis]) ? place[axis] : 0;
    }
    tree_ = *build_trees(ctx, cloud_list<R>{places, 1, count, 3, nullptr});
    for (int64_t i = 0; i < tree::nodes_for(count) * tree::fan; ++i)
      tree::clear(tree_.nodes[i / tree::fan], i % tree::fan);

    leaf_of_ = ctx.memory.take<int32_t>(count);
    for (int64_t i = 0; i < count; ++i) {
      const auto leaf = static_cast<int32_t>(i / tree::leaf_size);
      leaf_of_[tree_.leaves[leaf].indices[i % tree::leaf_size]] = leaf;
    }
    leaf_count_ = tree::leaves_for(count);
    const int64_t room = List::room_for(tree::leaf_size);
    R* const memory = ctx.memory.take<R>(leaf_count_ * room);
    leaves_ = ctx.memory.take<List>(leaf_count_);
    for (int64_t leaf = 0; leaf < leaf_count_; ++leaf)
      new (leaves_ + leaf) List(memory + leaf * room);
    for (int64_t i = 0; i < count; ++i) {
      if (!is_kept(i)) continue;
      prepare(i, box);
      add_to_tree(i, box);
    }
  }

  void begin_batch() {
    if (has_tree()) listed_ = List(memory_);
    batch_begin_ = listed_.size();
  }

  /// `box` is number i of the boxes.
  void push_back(int64_t i, const fields& box) {
    ++size_;
    if (!has_tree() || add_to_tree(i, box)) listed_.push_back(box);
  }

  /// Whether any survivor suppresses `box`.
  bool suppress(const fields& box) const {
    if (!has_tree()) return in(listed_, 0, box);
    const box_bounds<R> own = bounds_of(problem_.kind, box, R{});
    if (!own.is_proper() || problem_.threshold >= 1) return false;
    // An overlap is at most the share of either box that is covered. The margin is for its
    // rounding, which has no such bound among denormal areas.
    const bool is_tiny = own.low[2] < 0x1p24F * std::numeric_limits<R>::min();
    const R share = is_tiny ? 0 : problem_.threshold * R(0.9999);
    box_bounds<R> wanted = bounds_of(problem_.kind, box, share);
    wanted.low[2] *= share;
    wanted.high[2] = share > 0 ? wanted.high[2] / share : highest<R>;
    return under(tree_.top, 0, wanted, box);
  }

  /// The same for the survivors of this batch.
  bool suppress_in_batch(const fields& box) const { return in(listed_, batch_begin_, box); }

 private:
  bool in(const List& list, int64_t first, const fields& box) const {
    return problem_.threshold < 1 && list.overlaps(problem_.kind, box, first, problem_.threshold);
  }

  /// Leaves out a box that can suppress nothing, and returns false for it.
  bool add_to_tree(int64_t i, const fields& box) {
    const box_bounds<R> own = bounds_of(problem_.kind, box, R{});
    if (!own.is_proper()) return false;
    leaves_[leaf_of_[i]].push_back(box);
    for (int level = 0, child = leaf_of_[i]; level <= tree_.top; ++level, child /= tree::fan) {
      auto& node = tree_.nodes[tree_.level_begin[level] + child / tree::fan];
      for (int axis = 0, slot = child % tree::fan; axis < 3; ++axis) {
        node.low[axis][slot] = std::min(node.low[axis][slot], own.low[axis]);
        node.high[axis][slot] = std::max(node.high[axis][slot], own.high[axis]);
      }
    }
    return true;
  }

  bool under(int level, int64_t number, const box_bounds<R>& wanted, const fields& box) const {
    using V = baseline::wide<R>;
    const auto& node = tree_.nodes[tree_.level_begin[level] + number];
    unsigned left = 0;
    STRIDA_UNROLL
    for (int slot = 0; slot < tree::fan; slot += baseline::lanes<R>) {
      const auto meets = [&](int axis) STRIDA_INLINE_LAMBDA {
        return (baseline::load<V>(node.low[axis] + slot) <= wanted.high[axis]) &
               (baseline::load<V>(node.high[axis] + slot) >= wanted.low[axis]);
      };
      left |= baseline::sign_bits(meets(0) & meets(1) & meets(2)) << slot;
    }
    // Only the children that exist, even where the compiler assumes that no bound is NaN.
    const int64_t children =
        level == 0 ? leaf_count_ : tree_.level_begin[level] - tree_.level_begin[level - 1];
    for (; left != 0; left &= left - 1) {
      const int64_t child = number * tree::fan + __builtin_ctz(left);
      if (child >= children) break;
      if (level == 0 ? in(leaves_[child], 0, box) : under(level - 1, child, wanted, box))
        return true;
    }
    return false;
  }

  const nms_problem<R, Kind>& problem_;
  R* memory_;
  List listed_;
  int64_t batch_begin_ = 0;  // in that list
  int64_t size_ = 0;
  tree tree_{};
  List* leaves_ = nullptr;
  int64_t leaf_count_ = 0;
  int32_t* leaf_of_ = nullptr;
};

}  // namespace strida::detail::STRIDA_CPU

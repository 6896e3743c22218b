#pragma once

// A grid is laid over the points, and each cloud's are sorted along a Hilbert curve through its
// cells. Every 32 in that order are a leaf, and every 32 leaves a node, each with its bounding box.
// So the leaves are small where the points are dense, which cells of one size could not be on a
// scan.

#include <strida/gpu/engine/access.hpp>
#include <strida/gpu/primitives/sort.hpp>
#include <strida/ops/points/searches.hpp>

namespace strida::detail::gpu {

inline constexpr int tree_fan = 32;

/// One of fewer than three coordinates has zeros for the rest.
template <class Real>
struct alignas(16) tree_point {
  registers<Real, 3> xyz;
  int32_t row;

  STRIDA_KERNEL static tree_point of(const cloud_list<Real>& clouds, int64_t row) {
    const Real* const from = clouds.point(row);
    return {{from[0], clouds.width > 1 ? from[1] : 0, clouds.width > 2 ? from[2] : 0},
            static_cast<int32_t>(row)};
  }

  STRIDA_KERNEL bool has_place() const {
    return is_finite(xyz[0]) && is_finite(xyz[1]) && is_finite(xyz[2]);
  }

  STRIDA_KERNEL Real squared_distance(const tree_point& from) const {
    return formula::squared_length(xyz[0] - from.xyz[0], xyz[1] - from.xyz[1],
                                   xyz[2] - from.xyz[2]);
  }
};

/// Of the finite points alone.
template <class Real>
struct alignas(16) tree_box {
  registers<Real, 3> low{infinity<Real>, infinity<Real>, infinity<Real>};
  registers<Real, 3> high{-infinity<Real>, -infinity<Real>, -infinity<Real>};
  int32_t row = highest<int32_t>;  // the least

  STRIDA_KERNEL void add(const tree_box& other) {
    STRIDA_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      low[axis] = formula::lesser(low[axis], other.low[axis]);
      high[axis] = formula::greater(high[axis], other.high[axis]);
    }
    row = formula::lesser(row, other.row);
  }

  /// No more than that of any point within, as it is rounded.
  STRIDA_KERNEL Real squared_distance(const tree_point<Real>& from) const {
    const auto gap = [&](int axis) {
      return formula::greater(
          formula::greater(low[axis] - from.xyz[axis], from.xyz[axis] - high[axis]), Real{0});
    };
    return formula::squared_length(gap(0), gap(1), gap(2));
  }
};

/// A team finds one box. Without `children` it is a leaf's, whose points it also copies.
template <class Gpu, class Real>
struct bound_boxes_kernel {
  static constexpr bool cooperative = true;

  cloud_list<Real> clouds;
  const int32_t* order;  // of the rows, or null
  tree_point<Real>* points;
  const tree_box<Real>* children;
  int64_t count;  // of the points or the children
  int64_t fan;
  tree_box<Real>* boxes;

  STRIDA_KERNEL void operator()(int64_t block, int thread) const {
    const int64_t number = (block * block_threads + thread) / tree_fan;
    const int member = thread % tree_fan;
    tree_box<Real> box;
    for (int64_t i = number * fan + member; i < formula::lesser((number + 1) * fan, count);
         i += tree_fan)
      box.add(children != nullptr ? children[i] : copy_point(i));
    STRIDA_NO_UNROLL
    for (int step = 1; step < tree_fan; step *= 2) {
      tree_box<Real> other;
      STRIDA_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        other.low[axis] = Gpu::shuffle_xor(box.low[axis], step);
        other.high[axis] = Gpu::shuffle_xor(box.high[axis], step);
      }
      other.row = Gpu::shuffle_xor(box.row, step);
      box.add(other);
    }
    if (member == 0 && number * fan < count) boxes[number] = box;
  }

 private:
  STRIDA_KERNEL tree_box<Real> copy_point(int64_t i) const {
    const auto point = points[i] = tree_point<Real>::of(clouds, order != nullptr ? order[i] : i);
    return point.has_place() ? tree_box<Real>{point.xyz, point.xyz, point.row} : tree_box<Real>{};
  }
};

inline constexpr int cell_bits = 11;  // along each axis

/// A cell's place along the curve, by Skilling's method (2004): undo each level's reflections and
/// exchanges, interleave the bits, and decode them as a Gray code.
STRIDA_KERNEL std::uint64_t hilbert_place(registers<std::uint32_t, 3> cell) {
  std::uint64_t place = 0;
  STRIDA_NO_UNROLL
  for (int level = cell_bits - 1; level >= 0; --level) {
    const std::uint32_t finer = (1U << level) - 1;
    STRIDA_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const std::uint32_t bit = cell[axis] >> level & 1U;
      const std::uint32_t exchanged = bit != 0 ? 0 : (cell[0] ^ cell[axis]) & finer;
      cell[0] ^= bit != 0 ? finer : exchanged;
      cell[axis] ^= exchanged;
      place = place << 1U | (bit ^ (place & 1U));
    }
  }
  return place;
}

/// The key is the cloud's number, and below that the cell's place, which affects only the speed.
template <class Real>
struct key_cells_body {
  cloud_list<Real> clouds;
  const tree_box<Real>* bounds;
  keyed_values<std::uint64_t> items;

  STRIDA_KERNEL void operator()(int64_t row) const {
    const tree_box<Real> box = *bounds;
    const auto point = tree_point<Real>::of(clouds, row);
    Real side = 0;
    STRIDA_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      side = formula::greater(box.high[axis] - box.low[axis], side);
    registers<std::uint32_t, 3> cell;
    STRIDA_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      cell[axis] = convert<std::uint16_t>((point.xyz[axis] - box.low[axis]) / side * 65536) >>
                   (16 - cell_bits);
    items.keys[row] =
        static_cast<std::uint64_t>(clouds.cloud_of(row)) << 3 * cell_bits | hilbert_place(cell);
    items.values[row] = static_cast<int32_t>(row);
  }
};

/// Each cloud keeps its range of rows. A leaf or a node may hold parts of several.
template <class Real>
struct point_tree {
  tree_point<Real>* points;
  tree_box<Real>* leaves;
  tree_box<Real>* nodes;

  /// Whether a search is enough work to repay the launches of a sort.
  template <class Gpu>
  static bool repays(const context<Gpu>&, const neighbour_job<Real>& job) {
    const int64_t size = job.points.rows / std::max<int64_t>(job.points.count, 1);
    return job.points.width <= 3 && size >= 16 * tree_fan &&
           job.queries.rows >= job.points.count * tree_fan &&
           size * job.queries.rows >= Gpu::multiprocessors << 17;
  }

  template <class Gpu>
  point_tree(context<Gpu>& ctx, const cloud_list<Real>& clouds)
      : points(ctx.memory.template take<tree_point<Real>>(clouds.rows)),
        leaves(ctx.memory.template take<tree_box<Real>>(ceil_div(clouds.rows, tree_fan))),
        nodes(
            ctx.memory.template take<tree_box<Real>>(ceil_div(clouds.rows, tree_fan * tree_fan))) {
    const auto bound = [&](const int32_t* order, const tree_box<Real>* children, int64_t count,
                           int64_t fan, tree_box<Real>* boxes) {
      ctx.launch(ceil_div(ceil_div(count, fan) * tree_fan, block_threads),
                 bound_boxes_kernel<Gpu, Real>{clouds, order, points, children, count, fan, boxes});
      return ceil_div(count, fan);
    };
    const auto bound_levels = [&](const int32_t* order) {
      return bound(nullptr, leaves, bound(order, nullptr, clouds.rows, tree_fan, leaves), tree_fan,
                   nodes);
    };
    auto* const all = ctx.memory.template take<tree_box<Real>>(1);
    const int64_t node_count = bound_levels(nullptr);
    bound(nullptr, nodes, node_count, node_count, all);
    const keyed_values<std::uint64_t> items(ctx, clouds.rows);
    ctx.for_each_index(clouds.rows, key_cells_body<Real>{clouds, all, items});
    const int bits = 3 * cell_bits + bits_for(clouds.count);
    bound_levels(sorted(ctx, items, clouds.rows, bits).values);
  }
};

}  // namespace strida::detail::gpu

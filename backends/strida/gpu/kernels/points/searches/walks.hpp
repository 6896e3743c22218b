#pragma once

// The two ways for a team to meet its cloud. Both are called by the whole warp, as
// walk(task, searches, limit, visit), and call visit(entry) with a point for each lane, until none
// is left that ranks before `limit`. A visit may lower that. A lane with no point has an
// infinite distance.

#include <strida/gpu/kernels/points/searches/query_teams.hpp>
#include <strida/gpu/kernels/points/searches/tree.hpp>

namespace strida::detail::gpu {

template <class Gpu, class Real>
struct every_point {
  template <class Task, class Visit>
  STRIDA_KERNEL void operator()(const Task& own, bool searches, const ranked_point<Real>& /*limit*/,
                                const Visit& visit) const {
    for (int64_t first = 0; Gpu::ballot(searches && first < own.size) != 0; first += tree_fan) {
      visit(at_distance(own.distance(first + own.member), first + own.member));
    }
  }
};

/// It takes the best box first. In a ball every distance counts as 0, so the points rank by their
/// indices.
template <class Gpu, class Real>
struct through_tree {
  using entry = ranked_point<Real>;

  point_tree<Real> tree;
  cloud_list<Real> queries;
  neighbours_op<Real> op;
  bool in_ball;

  template <class Task, class Visit>
  STRIDA_KERNEL void operator()(const Task& own, bool searches, const entry& limit,
                                const Visit& visit) const {
    const auto query = tree_point<Real>::of(queries, formula::lesser(own.row, queries.rows - 1));
    const int64_t end = searches && query.has_place() ? own.base + own.size : own.base;
    // Whether item `number`, of 2^bits rows, has any of the cloud's.
    const auto has = [&](int64_t number, int bits) {
      return formula::greater(number << bits, own.base) <
             formula::lesser((number + 1) << bits, end);
    };
    const auto rank_box = [&](const tree_box<Real>* boxes, int64_t number, int bits) {
      if (!has(number, bits)) return none();
      const tree_box<Real> box = boxes[number];
      const Real gap = box.squared_distance(query);
      // The box may hold rows of an earlier cloud.
      return at_distance(in_ball ? key_in_ball(gap < op.outer) : gap,
                         formula::greater<int64_t>(box.row - own.base, 0));
    };
    const int64_t first_node = own.base >> 10, groups = ((end >> 10) - first_node) / tree_fan + 1;
    int64_t group = 0;
    if (Gpu::ballot(groups > 1) != 0) {
      // The group with the nearest node goes first, so that the limit falls soon.
      entry nearest = none();
      for (int32_t i = 0; i < groups; ++i) {
        const entry met{
            rank_box(tree.nodes, first_node + int64_t{i} * tree_fan + own.member, 10).key(), i};
        if (met < nearest) nearest = met;
      }
      group = nearest.template least_in_team<Gpu>(tree_fan).index();
    }
    for (int64_t turn = 0; Gpu::ballot(turn < groups) != 0; ++turn) {
      const int64_t first =
          turn < groups ? first_node + (group + turn) % groups * tree_fan : nowhere;
      best_first(
          own, first, rank_box(tree.nodes, first + own.member, 10), limit, [&](int64_t leaves) {
            best_first(own, leaves, rank_box(tree.leaves, leaves + own.member, 5), limit,
                       [&](int64_t rows) {
                         entry met = none();
                         if (has(rows + own.member, 0)) {
                           const tree_point<Real> point = tree.points[rows + own.member];
                           const Real distance = point.squared_distance(query);
                           met = at_distance(in_ball ? key_in_ball(op.accepts(distance)) : distance,
                                             point.row - own.base);
                         }
                         visit(met);
                       });
          });
    }
  }

 private:
  static constexpr int64_t nowhere = -tree_fan;  // as the first of 32 items

  STRIDA_KERNEL static entry none() { return no_point<Real>(); }
  STRIDA_KERNEL static Real key_in_ball(bool inside) { return inside ? 0 : infinity<Real>; }

  /// Each lane has ranked one box, from `first` on. Calls open(a box's first child). A team that
  /// has finished keeps the other one in its warp company.
  template <class Task, class Open>
  STRIDA_KERNEL static void best_first(const Task& own, int64_t first, entry box,
                                       const entry& limit, const Open& open) {
    for (;;) {
      const entry best = box.template least_in_team<Gpu>(tree_fan);
      const std::uint64_t votes = Gpu::ballot(!(best < box) && best < limit);
      if (votes == 0) return;
      const auto lanes = static_cast<std::uint32_t>(votes >> own.shift);
      const int lane = lanes != 0 ? lowest_bit(lanes) : -1;
      if (lane == own.member) box = none();
      open(lane >= 0 ? (first + lane) * tree_fan : nowhere);
    }
  }
};

}  // namespace strida::detail::gpu

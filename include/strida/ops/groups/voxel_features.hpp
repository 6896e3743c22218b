#pragma once

// The points' features, by voxel.

#include <strida/ops/groups/segment_reductions.hpp>
#include <strida/ops/groups/voxelize.hpp>
#include <utility>

namespace strida {
namespace detail {

/// out(v, i, c) = features(point i of voxel v, c), or 0.
template <class Real>
struct voxel_points_op : tuned_operator {
  using real = Real;
  static constexpr const char* name = "voxel_points";
  static constexpr int independent_axes = 1;
  static constexpr bool fuses(int) { return true; }

  template <class Features, class Begin, class Points>
  STRIDA_HOST_DEVICE Real forward(const dims<3>& at, const Features& features, const Begin& begin,
                                  const Points& points) const {
    const int64_t slot = begin(at[0]) + at[1];
    return slot < begin(at[0] + 1) ? features(points(slot), at[2]) : 0;
  }

  template <class Features, class Begin, class Points, class Gradient, class... Unused>
  STRIDA_HOST_DEVICE void backward(const dims<3>& at, Real upstream, const Features&,
                                   const Begin& begin, const Points& points,
                                   const Gradient& gradient, const Unused&...) const {
    const int64_t slot = begin(at[0]) + at[1];
    if (slot < begin(at[0] + 1)) gradient.add({points(slot), at[2]}, upstream);
  }
};

template <class Features, class Space>
auto stacked_points(int64_t voxels, Features&& features, const index_lists<Space>& points,
                    int64_t max_points) {
  static_assert(rank_of<Features> == 2 && floating<value_t<Features>>,
                "strida: the points' features must be floating, and (P, C)");
  const voxel_points_op<real_t<Features>> op{};
  const auto node = to_node_of_rank<2>(std::forward<Features>(features));
  if (node.shape()[0] != points.members.size())
    fail(op.name, "features", join("shape (", points.members.size(), ", C), a row for each point"),
         node.shape());
  if (max_points < 1) fail(op.name, "max_points", "at least 1", max_points);
  return make_typed_operation<value_t<Features>, real_t<Features>>(
      op, dims<3>{voxels, max_points, node.shape()[1]}, node, points.begin, points.members);
}

template <class Operator, class Features, class Space>
auto over_voxels(Operator op, Features&& features, const index_lists<Space>& points,
                 int64_t max_points) {
  if (max_points < 1) fail(op.name, "max_points", "at least 1", max_points);
  op.lists.most = max_points;
  return over_groups(op, dims<1>{checked_count(op.name, points)}, std::forward<Features>(features),
                     points, "features");
}

/// A map that was never filled serves features with no rows. Its one offset is never read.
template <class Features, class Space>
index_lists<Space> lists_for(const char* operation, const Features& features,
                             const voxel_map<Space>& map) {
  if (features.shape()[0] > 0) check_has_sites(operation, map.sites());
  index_lists<Space> points = map.points_of();
  if (points.begin.size() == 0)
    points.begin = dense_view<Space, const int32_t>(nullptr, dims<1>{1});
  return points;
}

}  // namespace detail

// Each takes `features` (P, C), and a map or its `points_of()`.

/// (V, C): the mean over each voxel's points, or over its first `max_points`.
template <detail::expression Features, class Space>
auto voxel_mean(Features&& features, const index_lists<Space>& points,
                std::int64_t max_points = detail::max_sites) {
  return detail::over_voxels(detail::segment_sum_op{"voxel_mean", {}, true},
                             std::forward<Features>(features), points, max_points);
}

/// (V, C): their maximum, as `segment_max` takes it.
template <detail::expression Features, class Space>
auto voxel_max(Features&& features, const index_lists<Space>& points,
               std::int64_t max_points = detail::max_sites) {
  return detail::over_voxels(detail::segment_extreme_op<false>{"voxel_max", {}, 1},
                             std::forward<Features>(features), points, max_points);
}

/// (V, max_points, C): the features of each voxel's first points, in their order, and then zeros.
template <detail::expression Features, class Space>
auto voxel_points(Features&& features, const index_lists<Space>& points, std::int64_t max_points) {
  return detail::stacked_points(detail::checked_count("voxel_points", points),
                                std::forward<Features>(features), points, max_points);
}

template <detail::expression Features, class Space>
auto voxel_mean(Features&& features, const voxel_map<Space>& map,
                std::int64_t max_points = detail::max_sites) {
  const index_lists<Space> points = detail::lists_for("voxel_mean", features, map);
  return voxel_mean(std::forward<Features>(features), points, max_points);
}

template <detail::expression Features, class Space>
auto voxel_max(Features&& features, const voxel_map<Space>& map,
               std::int64_t max_points = detail::max_sites) {
  const index_lists<Space> points = detail::lists_for("voxel_max", features, map);
  return voxel_max(std::forward<Features>(features), points, max_points);
}

template <detail::expression Features, class Space>
auto voxel_points(Features&& features, const voxel_map<Space>& map, std::int64_t max_points) {
  const index_lists<Space> points = detail::lists_for("voxel_points", features, map);
  return voxel_points(std::forward<Features>(features), points, max_points);
}

// An expression borrows its map, so a temporary one would be freed too early.
template <class Features, class Space>
void voxel_mean(Features&&, voxel_map<Space>&&, std::int64_t = 0) = delete;
template <class Features, class Space>
void voxel_max(Features&&, voxel_map<Space>&&, std::int64_t = 0) = delete;
template <class Features, class Space>
void voxel_points(Features&&, voxel_map<Space>&&, std::int64_t) = delete;

}  // namespace strida

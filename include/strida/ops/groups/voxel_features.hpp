#pragma once

// The points' features, by voxel.

#include <strida/expr/operator.hpp>
#include <strida/ops/groups/segment_reductions.hpp>
#include <strida/ops/groups/voxelize.hpp>
#include <utility>

namespace strida {
namespace detail {

/// out(v, i, c) = features(point i of voxel v, c), or 0.
template <class Real>
struct voxel_points_op : operator_base<schedule::tuned> {
  using real = Real;
  static constexpr const char* name = "voxel_points";
  static constexpr int independent_axes = 1;
  static constexpr bool fuses(int) { return true; }
  static constexpr bool fuses_upstream = true;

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

template <class Shape>
Shape voxel_points_shape(const auto& features, const auto& begin, const auto& max_points) {
  return {begin[0] - 1, max_points, features[1]};
}

/// The first `max_points` points of each voxel.
template <class Space>
capped_lists<Space> first_points(const char* operation, const index_lists<Space>& points,
                                 int64_t max_points) {
  if (max_points < 1) fail(operation, "max_points", "at least 1", max_points);
  return {points, max_points};
}

template <class Features, class Space>
index_lists<Space> lists_for(const char* operation, const Features& features,
                             const voxel_map<Space>& map) {
  if (features.shape()[0] > 0) check_has_sites(operation, map.sites());
  return or_no_lists(map.points_of());
}

}  // namespace detail

/// Averages `features` (P, C) over each voxel's points, or over its first `max_points`, and gives
/// (V, C). `points` is a map's `points_of()`.
template <detail::expression Features, class Space>
auto voxel_mean(Features&& features, const index_lists<Space>& points,
                std::int64_t max_points = detail::max_sites) {
  constexpr const char* name = "voxel_mean";
  return detail::sum_by_group(name, "features", std::forward<Features>(features),
                              detail::first_points(name, points, max_points), true);
}

/// Takes the maximum of `features` (P, C) over each voxel's points, or over its first `max_points`,
/// as `segment_max` does, and gives (V, C). `points` is a map's `points_of()`.
template <detail::expression Features, class Space>
auto voxel_max(Features&& features, const index_lists<Space>& points,
               std::int64_t max_points = detail::max_sites) {
  constexpr const char* name = "voxel_max";
  return detail::extreme_by_group<false>(name, "features", std::forward<Features>(features),
                                         detail::first_points(name, points, max_points), false);
}

/// Gathers `features` (P, C) into (V, max_points, C): the rows of each voxel's first points, in
/// their order, and then zeros. `points` is a map's `points_of()`.
template <detail::expression Features, class Space>
auto voxel_points(Features&& features, const index_lists<Space>& points, std::int64_t max_points) {
  static_assert(detail::rank_of<Features> == 2 && detail::floating<detail::value_t<Features>>,
                "strida: the points' features must be floating, and (P, C)");
  const detail::voxel_points_op<detail::real_t<Features>> op{};
  const auto lists = detail::first_points(op.name, points, max_points);
  const auto node =
      detail::listed_values(op.name, "features", std::forward<Features>(features), lists);
  return detail::make_typed_operation<detail::value_t<Features>, detail::real_t<Features>>(
      op, detail::voxel_points_shape<dims<3>>(node.shape(), lists.begin.shape(), lists.most), node,
      lists.begin, lists.members);
}

/// Averages `features` (P, C) over the voxels of `map`, and gives (V, C).
template <detail::expression Features, class Space>
auto voxel_mean(Features&& features, const voxel_map<Space>& map,
                std::int64_t max_points = detail::max_sites) {
  const index_lists<Space> points = detail::lists_for("voxel_mean", features, map);
  return voxel_mean(std::forward<Features>(features), points, max_points);
}

/// Takes the maximum of `features` (P, C) over the voxels of `map`, and gives (V, C).
template <detail::expression Features, class Space>
auto voxel_max(Features&& features, const voxel_map<Space>& map,
               std::int64_t max_points = detail::max_sites) {
  const index_lists<Space> points = detail::lists_for("voxel_max", features, map);
  return voxel_max(std::forward<Features>(features), points, max_points);
}

/// Gathers `features` (P, C) by the voxels of `map`, and gives (V, max_points, C).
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

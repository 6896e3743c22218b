#pragma once

// The points' features, by voxel.

#include <strida/ops/groups/voxelize.hpp>
#include <utility>

namespace strida {
namespace detail {

/// out(v, c) = the mean of features(p, c) over the first `most` points p of voxel v.
template <class Real>
struct voxel_mean_op : tuned_operator {
  using real = Real;
  static constexpr const char* name = "voxel_mean";
  static constexpr int independent_axes = 1;
  static constexpr bool fuses(int) { return true; }

  int64_t most;

  template <class Features, class Begin, class Points>
  STRIDA_HOST_DEVICE Real forward(const dims<2>& at, const Features& features, const Begin& begin,
                                  const Points& points) const {
    const int64_t first = begin(at[0]);
    const int64_t count = formula::lesser(begin(at[0] + 1) - first, most);
    double sum = 0;
    for (int64_t i = 0; i < count; ++i) sum += features(points(first + i), at[1]);
    return static_cast<Real>(count > 1 ? sum / static_cast<double>(count) : sum);
  }

  template <class Features, class Begin, class Points, class Gradient, class... Unused>
  STRIDA_HOST_DEVICE void backward(const dims<2>& at, Real upstream, const Features&,
                                   const Begin& begin, const Points& points,
                                   const Gradient& gradient, const Unused&...) const {
    const int64_t first = begin(at[0]);
    const int64_t count = formula::lesser(begin(at[0] + 1) - first, most);
    for (int64_t i = 0; i < count; ++i)
      gradient.add({points(first + i), at[1]}, upstream / static_cast<Real>(count));
  }
};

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

/// The last extent of `shape` is set here, to the features' channels.
template <class Operator, int Rank, class Features, class Space>
auto over_voxels(const Operator& op, dims<Rank> shape, Features&& features,
                 const index_lists<Space>& points, int64_t max_points) {
  static_assert(rank_of<Features> == 2 && floating<value_t<Features>>,
                "strida: the points' features must be floating, and (P, C)");
  const auto node = to_node_of_rank<2>(std::forward<Features>(features));
  if (node.shape()[0] != points.members.size())
    fail(op.name, "features", join("shape (", points.members.size(), ", C), a row for each point"),
         node.shape());
  if (max_points < 1) fail(op.name, "max_points", "at least 1", max_points);
  shape[Rank - 1] = node.shape()[1];
  return make_typed_operation<value_t<Features>, typename Operator::real>(
      op, shape, node, points.begin, points.members);
}

/// A map with no points serves features with no rows, even if it was never filled.
template <class Features, class Space>
index_lists<Space> lists_for(const char* operation, const Features& features,
                             const voxel_map<Space>& map) {
  if (features.shape()[0] > 0) check_has_sites(operation, map.sites());
  return map.points_of();
}

}  // namespace detail

/// (V, C): the mean of `features` (P, C) over each voxel's points, or over its first `max_points`.
template <detail::expression Features, class Space>
auto voxel_mean(Features&& features, const voxel_map<Space>& map,
                std::int64_t max_points = detail::max_sites) {
  const detail::voxel_mean_op<detail::real_t<Features>> op{{}, max_points};
  const index_lists<Space> points = detail::lists_for(op.name, features, map);
  return detail::over_voxels(op, dims<2>{map.sites().size(), 0}, std::forward<Features>(features),
                             points, max_points);
}

/// (V, max_points, C): the features of each voxel's first points, in their order, and then zeros.
template <detail::expression Features, class Space>
auto voxel_points(Features&& features, const voxel_map<Space>& map, std::int64_t max_points) {
  const detail::voxel_points_op<detail::real_t<Features>> op{};
  const index_lists<Space> points = detail::lists_for(op.name, features, map);
  return detail::over_voxels(op, dims<3>{map.sites().size(), max_points, 0},
                             std::forward<Features>(features), points, max_points);
}

// The same, from a map's `points_of()`.

template <detail::expression Features, class Space>
auto voxel_mean(Features&& features, const index_lists<Space>& points,
                std::int64_t max_points = detail::max_sites) {
  const detail::voxel_mean_op<detail::real_t<Features>> op{{}, max_points};
  return detail::over_voxels(op, dims<2>{detail::checked_count(op.name, points), 0},
                             std::forward<Features>(features), points, max_points);
}

template <detail::expression Features, class Space>
auto voxel_points(Features&& features, const index_lists<Space>& points, std::int64_t max_points) {
  const detail::voxel_points_op<detail::real_t<Features>> op{};
  return detail::over_voxels(op, dims<3>{detail::checked_count(op.name, points), max_points, 0},
                             std::forward<Features>(features), points, max_points);
}

// An expression borrows its map, so a temporary one would be freed too early.
template <class Features, class Space>
void voxel_mean(Features&&, voxel_map<Space>&&, std::int64_t = 0) = delete;
template <class Features, class Space>
void voxel_points(Features&&, voxel_map<Space>&&, std::int64_t) = delete;

}  // namespace strida

#pragma once

// Maps as plain integer arrays, which is all that the edge of a graph can carry. The operators view
// them without a copy, and trust their contents. The library has no public names for this.

#include <cstdint>
#include <strida/ops/sparse_max_pool3d.hpp>
#include <strida/ops/voxel_features.hpp>
#include <utility>

namespace strida::runtime {

/// List i is members[begin[i]] up to members[begin[i + 1]].
template <class Space>
struct index_lists {
  view<const std::int32_t, 1, Space> begin;
  view<const std::int32_t, 1, Space> members;

  std::int64_t count() const { return begin.size() - 1; }

  void check(const char* operation) const {
    if (count() < 0 || !detail::is_row_major(begin) || !detail::is_row_major(members))
      detail::fail(operation, "map", "the dense arrays that were made for it", "others");
  }
};

/// Each output's inputs, and each input's outputs.
template <class Space>
std::pair<index_lists<Space>, index_lists<Space>> lists_of(const pool_map<Space>& map) {
  const auto& links = detail::storage_access::storage(map);
  return {{links.inputs_of.begin.view(), links.inputs_of.rows.view()},
          {links.outputs_of.begin.view(), links.outputs_of.rows.view()}};
}

template <class Values, class Space>
auto sparse_max_pool3d(const Values& values, const index_lists<Space>& inputs_of,
                       const index_lists<Space>& outputs_of) {
  inputs_of.check("sparse_max_pool3d");
  outputs_of.check("sparse_max_pool3d");
  return detail::pool_over<Space>(values, {{},
                                           {inputs_of.begin.data(), inputs_of.members.data()},
                                           {outputs_of.begin.data(), outputs_of.members.data()},
                                           outputs_of.count(),
                                           inputs_of.count()});
}

/// Each voxel's points.
template <class Space>
index_lists<Space> lists_of(const voxel_map<Space>& map) {
  const auto& groups = detail::storage_access::storage(map);
  return {groups.begin.view(), groups.points.view()};
}

template <class Operator, int Rank, class Features, class Space>
auto over_voxels(const Operator& op, const dims<Rank>& shape, const Features& features,
                 const index_lists<Space>& points) {
  using T = typename Features::value_type;
  points.check(op.name);
  if (features.shape()[0] != points.members.size())
    detail::fail(op.name, "features", detail::join(points.members.size(), " rows"),
                 features.shape());
  return detail::make_typed_operation<T, T>(op, shape, features, points.begin, points.members);
}

template <class Features, class Space>
auto voxel_mean(const Features& features, const index_lists<Space>& points, std::int64_t most) {
  return over_voxels(detail::voxel_mean_op<typename Features::value_type>{{}, most},
                     dims<2>{points.count(), features.shape()[1]}, features, points);
}

template <class Features, class Space>
auto voxel_points(const Features& features, const index_lists<Space>& points, std::int64_t most) {
  return over_voxels(detail::voxel_points_op<typename Features::value_type>{},
                     dims<3>{points.count(), most, features.shape()[1]}, features, points);
}

}  // namespace strida::runtime

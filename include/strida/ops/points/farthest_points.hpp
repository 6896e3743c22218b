#pragma once

// Farthest point sampling. A point that is not finite is never chosen.

#include <cstdint>
#include <strida/expr/generators.hpp>
#include <strida/ops/points/clouds.hpp>
#include <utility>

namespace strida {
namespace detail {

/// `clouds` is the shape of a batch, or that of a stack's counts.
template <class Shape>
Shape farthest_points_shape(const auto& clouds, const auto& count) {
  return {clouds[0], count};
}

/// Its arguments are each cloud's number of choices and its start, either of which may be empty,
/// and then the clouds.
template <class Real>
struct farthest_points_op : point_search {
  static constexpr const char* name = "farthest_points";
  bool by_distance;  // whether a point's coordinates are its distances to its cloud's points

  [[noreturn]] static void fail_start(int64_t start, int64_t cloud, int64_t size) {
    fail(name, "starts", join("an index below the cloud's size, ", size),
         join(start, " for cloud ", cloud));
  }
};

/// What a schedule reads of the operator's arguments.
template <class Real>
struct farthest_job {
  cloud_list<Real> clouds;
  bool by_distance;
  int64_t count;                   // of the choices in each cloud, or with `begin` in all
  const int32_t* begin = nullptr;  // of each cloud's choices
  const int64_t* starts = nullptr;

  template <class Context, int Rank, class Picks, class Starts, class... Clouds>
  farthest_job(Context& context, const farthest_points_op<Real>& op, const dims<Rank>& shape,
               Picks& picks, Starts& firsts, Clouds&... given)
      : clouds(list_clouds<Real>(context, op.name, given...)),
        by_distance(op.by_distance),
        count(shape[Rank - 1]) {
    if constexpr (Rank == 1)
      begin = stack_offsets(context, "farthest_points: picks",
                            dense_values<int64_t>(context, picks), clouds.count, count);
    if (firsts.shape()[0] > 0) starts = dense_values<int64_t>(context, firsts);
  }

  STRIDA_HOST_DEVICE int64_t first_slot(int64_t cloud) const {
    return begin != nullptr ? begin[cloud] : cloud * count;
  }
  STRIDA_HOST_DEVICE int64_t slots(int64_t cloud) const {
    return first_slot(cloud + 1) - first_slot(cloud);
  }
  STRIDA_HOST_DEVICE int32_t none() const { return clouds.begin != nullptr ? -1 : 0; }

  STRIDA_HOST_DEVICE bool takes_part(int64_t row) const {
    return by_distance || clouds.has_finite(row);
  }
  STRIDA_HOST_DEVICE bool has_bad_start(int64_t cloud) const {
    return starts != nullptr && clouds.size(cloud) > 0 &&
           (starts[cloud] < 0 || starts[cloud] >= clouds.size(cloud));
  }
  /// For a cloud whose first finite point is `first`.
  STRIDA_HOST_DEVICE int64_t start_of(int64_t cloud, int64_t first) const {
    const bool is_given = starts != nullptr && !has_bad_start(cloud);
    return is_given && takes_part(clouds.first(cloud) + starts[cloud]) ? starts[cloud] : first;
  }
};

/// In the place of a list that is not given.
struct no_list {};

template <class Space, class List>
auto or_empty(const List& list) {
  if constexpr (std::same_as<List, no_list>) {
    return view<const int64_t, 1, Space>();
  } else {
    return list;
  }
}

template <class List>
auto list_by_cloud(const char* argument, List&& list, int64_t clouds) {
  static_assert(rank_of<List> == 1 && holds_indices<List>,
                "strida::farthest_points: it takes lists of int32_t or int64_t");
  const auto node = to_node_of_rank<1>(std::forward<List>(list));
  check_same_shape("farthest_points", argument, node.shape(), dims<1>{clouds});
  return node;
}

template <class Starts>
auto starts_by_cloud(int64_t clouds, Starts&& starts) {
  return list_by_cloud("starts", std::forward<Starts>(starts), clouds);
}
inline no_list starts_by_cloud(int64_t) { return {}; }

template <int Rank, class Picks, class Starts, class Points, class... Counts>
auto make_farthest(const dims<Rank>& shape, bool by_distance, const Picks& picks,
                   const Starts& starts, const Points& points, const Counts&... counts) {
  const farthest_points_op<real_t<Points>> op{{}, by_distance};
  if (shape[Rank - 1] < 0) fail(op.name, "count", "at least 0", shape[Rank - 1]);
  using space = typename Points::space;
  return make_typed_operation<int32_t, int32_t>(op, shape, or_empty<space>(picks),
                                                or_empty<space>(starts), points, counts...);
}

}  // namespace detail

/// Chooses `count` of each cloud's `points` (B, N, D), and gives their int32_t indices (B, count).
/// They are the first finite point, and then each time the point farthest from those chosen, the
/// first of equals. When none is left, it is the first finite point again. With `starts` (B), each
/// cloud begins at that index within it, if that point is finite. `stacked` clouds give rows of the
/// stack, or -1 if they have no finite point.
template <detail::cloud_batch Points, detail::expression... Starts>
  requires(sizeof...(Starts) <= 1)
auto farthest_points(Points&& points, std::int64_t count, Starts&&... starts) {
  const auto make = [&](const auto& clouds, const auto&... nodes) {
    return detail::make_farthest(
        detail::farthest_points_shape<dims<2>>(clouds, count), false, detail::no_list{},
        detail::starts_by_cloud(clouds[0], std::forward<Starts>(starts)...), nodes...);
  };
  if constexpr (detail::is_stacked<std::remove_cvref_t<Points>>) {
    return make(points.counts.shape(), points.points, points.counts);
  } else {
    const auto all = detail::checked_points<3>("farthest_points", "points",
                                               std::forward<Points>(points), detail::any_width);
    return make(all.shape(), all);
  }
}

/// `farthest_points` with a count for each of the `stacked` clouds. `picks` (B) holds those counts,
/// which must add up to `total`. The result is (total): each cloud's rows of the stack in turn.
template <class Points, class Counts, detail::expression Picks, detail::expression... Starts>
  requires(sizeof...(Starts) <= 1)
auto farthest_points(const detail::stacked_clouds<Points, Counts>& clouds, Picks&& picks,
                     std::int64_t total, Starts&&... starts) {
  const int64_t count = clouds.counts.shape()[0];
  if (total > detail::highest<std::int32_t>)
    detail::fail("farthest_points", "total", "fewer than 2^31", total);
  if (count == 0 && total > 0) detail::fail_counts("farthest_points: picks", total);
  return detail::make_farthest(dims<1>{total}, false,
                               detail::list_by_cloud("picks", std::forward<Picks>(picks), count),
                               detail::starts_by_cloud(count, std::forward<Starts>(starts)...),
                               clouds.points, clouds.counts);
}

/// `farthest_points` by a matrix of `distances` (B, N, N), whose row i holds those from point i.
/// It starts at point 0, or at `starts` (B), and gives int32_t (B, count). NaN counts as infinity.
template <detail::expression Distances, detail::expression... Starts>
  requires(sizeof...(Starts) <= 1)
auto farthest_points_by_distance(Distances&& distances, std::int64_t count, Starts&&... starts) {
  static_assert(
      detail::rank_of<Distances> == 3 && detail::floating<detail::value_t<Distances>>,
      "strida::farthest_points_by_distance: the distances must be floating, and (B, N, N)");
  const auto matrix = detail::to_node_of_rank<3>(std::forward<Distances>(distances));
  const dims<3> shape = matrix.shape();
  if (shape[1] != shape[2]) detail::fail("farthest_points", "distances", "shape (B, N, N)", shape);
  detail::check_shape("farthest_points", "distances", detail::leading<2>(shape),
                      detail::highest<std::int32_t>);
  return detail::make_farthest(
      detail::farthest_points_shape<dims<2>>(shape, count), true, detail::no_list{},
      detail::starts_by_cloud(shape[0], std::forward<Starts>(starts)...), matrix);
}

}  // namespace strida

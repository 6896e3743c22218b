#pragma once

// Searches whose results are those of brute force. A point that is not finite is never found.

#include <cstdint>
#include <strida/expr/assign.hpp>
#include <strida/expr/elementary.hpp>
#include <strida/expr/operator.hpp>
#include <strida/ops/points/clouds.hpp>
#include <strida/ops/ranking/topk.hpp>
#include <strida/ops/shape_rules.hpp>
#include <utility>

namespace strida {

/// The options of `ball_query`.
struct ball_query_options {
  detail::required<double> radius;       ///< only points that are nearer than this are found
  detail::required<std::int64_t> count;  ///< of the places for each centre
  double min_radius = 0;  ///< nearer points are left out, but for those at the centre itself
};

namespace detail {

/// `clouds` is the shape of a batch, or that of a stack's counts.
template <class Shape>
Shape farthest_points_shape(const auto& clouds, const auto& count) {
  return {clouds[0], count};
}

/// The queries' shape, with `count` neighbours in place of the coordinates.
template <class Shape>
Shape neighbours_shape(Shape queries, const auto& count) {
  queries[axes_of(queries) - 1] = count;
  return queries;
}

template <class Real>
struct farthest_points_op : point_search {
  static constexpr const char* name = "farthest_points";
};

template <class Real>
struct neighbours_op : point_search {
  const char* name;
  int32_t none;  // stands for a missing point
  bool in_ball;  // the first points by index, where otherwise they are the nearest
  Real inner;    // squared, as is `outer`
  Real outer;

  STRIDA_HOST_DEVICE bool accepts(Real distance) const {
    return distance < outer && (distance >= inner || distance == 0);
  }
};

template <class Real>
struct points_and_queries {
  cloud_list<Real> points;
  cloud_list<Real> queries;
};

template <class Real, class Context, class Points, class Queries>
points_and_queries<Real> list_both(Context& context, const char* name, Points& points,
                                   Queries& queries) {
  return {list_clouds<Real>(context, name, points), list_clouds<Real>(context, name, queries)};
}

template <class Real, class Context, class Points, class Queries, class Counts, class QueryCounts>
points_and_queries<Real> list_both(Context& context, const char* name, Points& points,
                                   Queries& queries, Counts& counts, QueryCounts& query_counts) {
  return {list_clouds<Real>(context, name, points, counts),
          list_clouds<Real>(context, name, queries, query_counts)};
}

template <class Real>
neighbours_op<Real> neighbours_by(const char* name, int32_t none, const ball_query_options* ball) {
  if (ball == nullptr) return {{}, name, none, false, 0, infinity<Real>};
  const double radius = ball->radius;
  if (is_nan(radius) || is_nan(ball->min_radius) || ball->min_radius < 0 ||
      ball->min_radius >= radius)
    fail(name, "radius", "0 <= min_radius < radius", join(ball->min_radius, " and ", radius));
  const auto squared = [](double length) {
    return formula::exact_product(static_cast<Real>(length), static_cast<Real>(length));
  };
  return {{}, name, none, true, squared(ball->min_radius), squared(radius)};
}

template <class Points, class Queries>
auto make_neighbours(const char* name, Points&& points, Queries&& queries, int64_t k,
                     const ball_query_options* ball = nullptr, int32_t none_in_batch = 0) {
  constexpr bool stacks = is_stacked<std::remove_cvref_t<Points>>;
  static_assert(stacks == is_stacked<std::remove_cvref_t<Queries>>,
                "strida: the points and the queries must both be stacked, or neither");
  if (k < 0 || k > highest<int32_t>)
    fail(name, ball != nullptr ? "count" : "k", "0 to 2^31 - 1", k);
  if constexpr (stacks) {
    using real = real_t<decltype(points.points), decltype(queries.points)>;
    check_same_shape(name, "the queries' counts", queries.counts.shape(), points.counts.shape());
    return make_typed_operation<int32_t, int32_t>(
        neighbours_by<real>(name, -1, ball), neighbours_shape(queries.points.shape(), k),
        points.points, queries.points, points.counts, queries.counts);
  } else {
    const auto all = checked_points<3>(name, "points", std::forward<Points>(points));
    const auto asked = checked_points<3>(name, "queries", std::forward<Queries>(queries));
    if (asked.shape()[0] != all.shape()[0])
      fail(name, "queries", join("shape (", all.shape()[0], ", M, 3)"), asked.shape());
    return make_typed_operation<int32_t, int32_t>(
        neighbours_by<real_t<Points, Queries>>(name, none_in_batch, ball),
        neighbours_shape(asked.shape(), k), all, asked);
  }
}

/// The distance from each query to the points that `indices` names, or infinity for -1.
template <class Real>
struct distances_op : operator_base<schedule::generic> {
  using real = Real;
  static constexpr const char* name = "three_nn";
  static constexpr bool fuses(int) { return true; }

  template <int Rank, class Points, class Queries, class Indices>
  STRIDA_HOST_DEVICE Real forward(dims<Rank> at, const Points& points, const Queries& queries,
                                  const Indices& indices) const {
    dims<Rank> found = at;
    found[Rank - 2] = indices[at];
    if (found[Rank - 2] < 0) return infinity<Real>;
    Real step[3];
    STRIDA_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      at[Rank - 1] = found[Rank - 1] = axis;
      step[axis] = points[found] - queries[at];
    }
    return std::sqrt(formula::squared_length(step[0], step[1], step[2]));
  }
};

template <class Clouds>
auto rows_of(const Clouds& clouds) {
  if constexpr (is_stacked<Clouds>) {
    return clouds.points;
  } else {
    return to_node(clouds);
  }
}

}  // namespace detail

// Each takes batches (B, N, 3), and gives int32_t indices within each cloud, with 0 for a missing
// point. Or it takes `stacked` clouds, and gives rows of the stack, with -1 for a missing point.

/// Chooses `count` of each cloud's `points` (B, N, 3), and gives their indices (B, count). They are
/// the first finite point, and then each time the point farthest from those chosen, the first of
/// equals. When none is left, it is the first again.
template <detail::cloud_batch Points>
auto farthest_points(Points&& points, std::int64_t count) {
  constexpr const char* name = "farthest_points";
  if (count < 0) detail::fail(name, "count", "at least 0", count);
  if constexpr (detail::is_stacked<std::remove_cvref_t<Points>>) {
    return detail::make_typed_operation<std::int32_t, std::int32_t>(
        detail::farthest_points_op<detail::real_t<decltype(points.points)>>{},
        detail::farthest_points_shape<dims<2>>(points.counts.shape(), count), points.points,
        points.counts);
  } else {
    const auto all = detail::checked_points<3>(name, "points", std::forward<Points>(points));
    return detail::make_typed_operation<std::int32_t, std::int32_t>(
        detail::farthest_points_op<detail::real_t<Points>>{},
        detail::farthest_points_shape<dims<2>>(all.shape(), count), all);
  }
}

/// Finds the `k` of `points` (B, N, 3) that are nearest to each of `queries` (B, M, 3), nearest
/// first, and the first of equals. It gives their indices (B, M, k), or for stacked clouds (M, k).
template <detail::cloud_batch Points, detail::cloud_batch Queries>
auto knn(Points&& points, Queries&& queries, std::int64_t k) {
  return detail::make_neighbours("knn", std::forward<Points>(points),
                                 std::forward<Queries>(queries), k);
}

/// Finds the first of `points` (B, N, 3), by index, that are nearer than the radius to each of
/// `centres` (B, M, 3). It gives their indices (B, M, count), or for stacked clouds (M, count).
/// Spare places repeat the first, so only an empty ball has missing points.
template <detail::cloud_batch Points, detail::cloud_batch Centres>
auto ball_query(Points&& points, Centres&& centres, const ball_query_options& options) {
  return detail::make_neighbours("ball_query", std::forward<Points>(points),
                                 std::forward<Centres>(centres), options.count, &options);
}

/// Fills `distances` and `indices`, both of the queries' shape, for the three of `points` (B, N, 3)
/// that are nearest to each of `queries` (B, M, 3). A missing point is infinitely far. On a GPU it
/// neither allocates nor waits.
template <detail::executor Executor, detail::array Distances, detail::array Indices,
          detail::cloud_batch Points, detail::cloud_batch Queries>
void three_nn(Executor& ex, Distances&& distances, Indices&& indices, const Points& points,
              const Queries& queries) {
  constexpr const char* name = "three_nn";
  const auto nearest = detail::make_neighbours(name, points, queries, 3, nullptr, -1);
  const auto all = detail::rows_of(points);
  const auto asked = detail::rows_of(queries);
  using real = detail::real_t<decltype(all), decltype(asked)>;
  detail::check_same_shape(name, "indices", indices.shape(), nearest.shape());
  const auto lengths = detail::make_typed_operation<real, real>(
      detail::distances_op<real>{}, nearest.shape(), all, asked, detail::to_node(indices));
  detail::check_same_shape(name, "distances", distances.shape(), nearest.shape());
  detail::check_assignment(name, detail::borrow_writable(distances), lengths, aliasing::check,
                           false);
  assign(ex, indices, nearest);
  assign(ex, distances, lengths);
  if constexpr (!detail::is_stacked<Points>) assign(ex, indices, relu(indices));
}

/// Returns the distances and the int32_t indices of the three of `points` (B, N, 3) that are
/// nearest to each of `queries` (B, M, 3). Both have the queries' shape.
template <detail::executor Executor, detail::cloud_batch Points, detail::cloud_batch Queries>
auto three_nn(Executor& ex, const Points& points, const Queries& queries) {
  using asked = decltype(detail::rows_of(queries));
  using T = typename asked::value_type;
  const auto shape = detail::make_neighbours("three_nn", points, queries, 3).shape();
  values_and_indices<T, std::int32_t, asked::rank, typename Executor::space> found{
      empty<T>(ex, shape), empty<std::int32_t>(ex, shape)};
  three_nn(ex, found.values, found.indices, points, queries);
  return found;
}

}  // namespace strida

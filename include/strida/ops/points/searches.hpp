#pragma once

// Searches whose results are those of brute force. A point that is not finite is never found.

#include <cstdint>
#include <strida/expr/assign.hpp>
#include <strida/expr/operator.hpp>
#include <strida/ops/points/clouds.hpp>
#include <strida/ops/points/farthest_points.hpp>
#include <strida/ops/points/search_index.hpp>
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

/// The queries' shape, with `count` neighbours in place of the coordinates.
template <class Shape>
Shape neighbours_shape(Shape queries, const auto& count) {
  queries[axes_of(queries) - 1] = count;
  return queries;
}

template <class Real>
struct neighbours_op : point_search {
  const char* name;
  int32_t none;  // stands for a missing point
  bool in_ball;  // the first points by index, where otherwise they are the nearest
  Real inner;    // squared, as is `outer`
  Real outer;
  search_tree tree = {};

  STRIDA_HOST_DEVICE bool accepts(Real distance) const {
    return distance < outer && (distance >= inner || distance == 0);
  }
};

/// One search of every query. It writes k slots for each, unless it has `begin` or `counts`.
template <class Real>
struct neighbour_job {
  neighbours_op<Real> op;
  cloud_list<Real> points;
  cloud_list<Real> queries;
  int64_t k;
  int32_t* out = nullptr;
  Real* distances = nullptr;       // optional, beside `out`
  const int32_t* begin = nullptr;  // of each query's slots, which its neighbours fill
  int32_t* counts = nullptr;       // in the place of `out`: how many there are, up to k

  STRIDA_HOST_DEVICE int64_t first_slot(int64_t query) const {
    return begin != nullptr ? begin[query] : query * k;
  }
  STRIDA_HOST_DEVICE int64_t slots(int64_t query) const {
    return begin != nullptr ? begin[query + 1] - begin[query] : k;
  }
};

template <class Real, class Context, class Points, class Queries>
neighbour_job<Real> make_job(Context& context, const neighbours_op<Real>& op, int64_t k,
                             Points& points, Queries& queries) {
  return {op, list_clouds<Real>(context, op.name, points),
          list_clouds<Real>(context, op.name, queries), k};
}

template <class Real, class Context, class Points, class Queries, class Counts, class QueryCounts>
neighbour_job<Real> make_job(Context& context, const neighbours_op<Real>& op, int64_t k,
                             Points& points, Queries& queries, Counts& counts,
                             QueryCounts& query_counts) {
  return {op, list_clouds<Real>(context, op.name, points, counts),
          list_clouds<Real>(context, op.name, queries, query_counts), k};
}

// A backend provides search(context, job).

template <class Context, class Real, class Indices, class... Clouds>
void search_into(Context& context, const neighbours_op<Real>& op, Real* distances,
                 const Indices& indices, Clouds&... clouds) {
  auto job = make_job(context, op, indices.out.extent(Indices::rank - 1), clouds...);
  job.distances = distances;
  write_densely(context, indices, [&](int32_t* out) {
    job.out = out;
    search(context, job);
  });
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

/// `width` is the number of coordinates that the operator takes.
template <class Points, class Queries>
auto search_clouds(const char* name, Points&& points, Queries&& queries, int64_t k, int64_t width,
                   const ball_query_options* ball) {
  constexpr bool stacks = is_stacked<std::remove_cvref_t<Points>>;
  static_assert(stacks == is_stacked<std::remove_cvref_t<Queries>>,
                "strida: the points and the queries must both be stacked, or neither");
  if (k < 0 || k > highest<int32_t>)
    fail(name, ball != nullptr ? "count" : "k", "0 to 2^31 - 1", k);
  if constexpr (stacks) {
    const auto all = checked_points<2>(name, "points", points.points, width);
    const auto asked = checked_points<2>(name, "queries", queries.points, all.shape()[1]);
    check_same_shape(name, "the queries' counts", queries.counts.shape(), points.counts.shape());
    return make_typed_operation<int32_t, int32_t>(
        neighbours_by<real_t<decltype(all), decltype(asked)>>(name, -1, ball),
        neighbours_shape(asked.shape(), k), all, asked, points.counts, queries.counts);
  } else {
    const auto all = checked_points<3>(name, "points", std::forward<Points>(points), width);
    const auto asked =
        checked_points<3>(name, "queries", std::forward<Queries>(queries), all.shape()[2]);
    if (asked.shape()[0] != all.shape()[0])
      fail(name, "queries", join("shape (", all.shape()[0], ", M, ", all.shape()[2], ")"),
           asked.shape());
    return make_typed_operation<int32_t, int32_t>(
        neighbours_by<real_t<Points, Queries>>(name, 0, ball), neighbours_shape(asked.shape(), k),
        all, asked);
  }
}

/// The same for points that may have a kept tree.
template <class Points, class Queries>
auto make_neighbours(const char* name, Points&& points, Queries&& queries, int64_t k, int64_t width,
                     const ball_query_options* ball = nullptr) {
  using given = std::remove_cvref_t<Points>;
  if constexpr (is_search_index<given>) {
    static_assert(
        std::is_lvalue_reference_v<Points>,
        "strida: a search borrows its index, so a temporary one would be freed too early");
    auto search = make_neighbours(name, search_access::clouds_of(points),
                                  std::forward<Queries>(queries), k, width, ball);
    static_assert(std::same_as<decltype(search.op.outer), typename given::points_type::value_type>,
                  "strida: double queries need a search_index of doubles");
    return search;
  } else if constexpr (is_indexed<given>) {
    auto search =
        search_clouds(name, points.clouds, std::forward<Queries>(queries), k, width, ball);
    search.op.tree = points.tree;
    return search;
  } else {
    return search_clouds(name, std::forward<Points>(points), std::forward<Queries>(queries), k,
                         width, ball);
  }
}

template <class Executor, class Distances, class Indices, class Search>
void fill_nearest(Executor& ex, Distances&& distances, Indices&& indices, const Search& nearest) {
  check_same_shape(nearest.op.name, "distances", distances.shape(), nearest.shape());
  assign_both<decltype(nearest.op.outer)>(ex, borrow_writable(distances), borrow_writable(indices),
                                          nearest);
}

/// The distances have the queries' type.
template <class Executor, class Search>
auto find_nearest(Executor& ex, const Search& nearest) {
  using T = typename std::remove_cvref_t<decltype(item<1>(nearest.args))>::value_type;
  values_and_indices<T, int32_t, Search::rank, typename Executor::space> found{
      empty<T>(ex, nearest.shape()), empty<int32_t>(ex, nearest.shape())};
  fill_nearest(ex, found.values, found.indices, nearest);
  return found;
}

}  // namespace detail

// Each takes batches (B, N, D), and gives int32_t indices within each cloud, with 0 for a missing
// point. Or it takes `stacked` clouds, and gives rows of the stack, with -1 for a missing point.
// A `search_index` of either kind may stand for the points.

/// Finds the `k` of `points` (B, N, D) that are nearest to each of `queries` (B, M, D), nearest
/// first, and the first of equals. It gives their indices (B, M, k), or for stacked clouds (M, k).
template <detail::searchable Points, detail::cloud_batch Queries>
auto knn(Points&& points, Queries&& queries, std::int64_t k) {
  return detail::make_neighbours("knn", std::forward<Points>(points),
                                 std::forward<Queries>(queries), k, detail::any_width);
}

/// Returns the unsquared distances and the indices of `knn`. A missing point is infinitely far.
template <detail::executor Executor, detail::searchable Points, detail::cloud_batch Queries>
auto knn(Executor& ex, const Points& points, const Queries& queries, std::int64_t k) {
  return detail::find_nearest(ex, knn(points, queries, k));
}

/// Fills `distances` and `indices` with what `knn` returns, for the k that is their last extent. On
/// a GPU it neither allocates nor waits.
template <detail::executor Executor, detail::array Distances, detail::array Indices,
          detail::searchable Points, detail::cloud_batch Queries>
void knn(Executor& ex, Distances&& distances, Indices&& indices, const Points& points,
         const Queries& queries) {
  const std::int64_t k = indices.shape()[std::remove_cvref_t<Indices>::rank - 1];
  detail::fill_nearest(ex, distances, indices, knn(points, queries, k));
}

/// Finds the first of `points` (B, N, 3), by index, that are nearer than the radius to each of
/// `centres` (B, M, 3). It gives their indices (B, M, count), or for stacked clouds (M, count).
/// Spare places repeat the first, so only an empty ball has missing points.
template <detail::searchable Points, detail::cloud_batch Centres>
auto ball_query(Points&& points, Centres&& centres, const ball_query_options& options) {
  return detail::make_neighbours("ball_query", std::forward<Points>(points),
                                 std::forward<Centres>(centres), options.count, 3, &options);
}

/// Fills `distances` and `indices`, both of the queries' shape, for the three of `points` (B, N, 3)
/// that are nearest to each of `queries` (B, M, 3). A missing point is infinitely far. On a GPU it
/// neither allocates nor waits.
template <detail::executor Executor, detail::array Distances, detail::array Indices,
          detail::searchable Points, detail::cloud_batch Queries>
void three_nn(Executor& ex, Distances&& distances, Indices&& indices, const Points& points,
              const Queries& queries) {
  detail::fill_nearest(ex, distances, indices,
                       detail::make_neighbours("three_nn", points, queries, 3, 3));
}

/// Returns the distances and the int32_t indices of the three of `points` (B, N, 3) that are
/// nearest to each of `queries` (B, M, 3). Both have the queries' shape.
template <detail::executor Executor, detail::searchable Points, detail::cloud_batch Queries>
auto three_nn(Executor& ex, const Points& points, const Queries& queries) {
  return detail::find_nearest(ex, detail::make_neighbours("three_nn", points, queries, 3, 3));
}

}  // namespace strida

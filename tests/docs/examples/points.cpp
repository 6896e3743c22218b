// Searches of point clouds, and the features of the points found.

#include "example.hpp"

namespace examples {
namespace {

TEST_CASE_FIXTURE(example, "farthest_points") {
  //! [farthest_points]
  float xyz[] = {0, 0, 0, /**/ 1, 0, 0, /**/ 4, 0, 0, /**/ 9, 0, 0};
  const auto cloud = make_view(xyz, {1, 4, 3});
  CHECK(printed(eval(ex, farthest_points(cloud, 3))) == "[[0, 3, 2]]");
  //! [farthest_points]
}

TEST_CASE_FIXTURE(example, "farthest_points_by_distance") {
  //! [farthest_points_by_distance]
  float distances[] = {0, 1, 5,  //
                       1, 0, 4,  //
                       5, 4, 0};
  CHECK(printed(eval(ex, farthest_points_by_distance(make_view(distances, {1, 3, 3}), 2))) ==
        "[[0, 2]]");
  //! [farthest_points_by_distance]
}

TEST_CASE_FIXTURE(example, "knn") {
  //! [knn]
  float xyz[] = {0, 0, 0, /**/ 1, 0, 0, /**/ 4, 0, 0, /**/ 9, 0, 0};
  float place[] = {3, 0, 0};
  const auto cloud = make_view(xyz, {1, 4, 3}), query = make_view(place, {1, 1, 3});
  CHECK(printed(eval(ex, knn(cloud, query, 2))) == "[[[2, 1]]]");
  CHECK(printed(knn(ex, cloud, query, 2).values) == "[[[1, 2]]]");  // their distances
  //! [knn]
}

TEST_CASE_FIXTURE(example, "three_nn") {
  //! [three_nn]
  float xyz[] = {0, 0, 0, /**/ 1, 0, 0, /**/ 4, 0, 0, /**/ 9, 0, 0};
  float place[] = {3, 0, 0};
  const auto cloud = make_view(xyz, {1, 4, 3}), query = make_view(place, {1, 1, 3});
  const auto nearest = three_nn(ex, cloud, query);
  CHECK(printed(nearest.indices) == "[[[2, 1, 0]]]");
  CHECK(printed(nearest.values) == "[[[1, 2, 3]]]");
  //! [three_nn]
}

TEST_CASE_FIXTURE(example, "ball_query") {
  //! [ball_query]
  //! [ball_query_options]
  float xyz[] = {0, 0, 0, /**/ 1, 0, 0, /**/ 4, 0, 0, /**/ 9, 0, 0};
  float place[] = {3, 0, 0};
  const auto cloud = make_view(xyz, {1, 4, 3}), query = make_view(place, {1, 1, 3});
  const ball_query_options options = {.radius = 2.5, .count = 3};
  // The spare place repeats the first.
  CHECK(printed(eval(ex, ball_query(cloud, query, options))) == "[[[1, 2, 1]]]");
  //! [ball_query_options]
  //! [ball_query]
}

TEST_CASE_FIXTURE(example, "stacked") {
  //! [stacked]
  float xyz[] = {0, 0, 0, /**/ 1, 0, 0, /**/ 9, 0, 0}, origins[6] = {};
  int sizes[] = {2, 1}, one_each[] = {1, 1};
  const auto clouds = stacked(make_view(xyz, {3, 3}), make_view(sizes, {2}));
  const auto queries = stacked(make_view(origins, {2, 3}), make_view(one_each, {2}));

  // Each query searches its own cloud, and gets rows of the stack.
  CHECK(printed(eval(ex, knn(clouds, queries, 2))) == "[[0, 1], [2, -1]]");
  //! [stacked]
}

TEST_CASE_FIXTURE(example, "make_search_index") {
  //! [make_search_index]
  //! [search_index]
  float xyz[] = {0, 0, 0, /**/ 1, 0, 0, /**/ 4, 0, 0, /**/ 9, 0, 0};
  float place[] = {3, 0, 0};
  const auto cloud = make_view(xyz, {1, 4, 3}), query = make_view(place, {1, 1, 3});
  const search_index index = make_search_index(ex, cloud);  // once
  CHECK(printed(eval(ex, knn(index, query, 1))) == "[[[2]]]");
  place[0] = 8;
  CHECK(printed(eval(ex, knn(index, query, 1))) == "[[[3]]]");
  //! [search_index]
  //! [make_search_index]
}

TEST_CASE_FIXTURE(example, "radius_search") {
  //! [radius_search]
  //! [radius_search_options]
  float xyz[] = {0, 0, 0, /**/ 1, 0, 0, /**/ 4, 0, 0, /**/ 9, 0, 0};
  float place[] = {3, 0, 0};
  const auto cloud = make_view(xyz, {1, 4, 3}), query = make_view(place, {1, 1, 3});
  const radius_search_options options = {.radius = 2.5, .nearest = true};
  const auto found = radius_search(ex, cloud, query, options);
  CHECK(printed(found.lists().members) == "[2, 1]");
  //! [radius_search_options]
  //! [radius_search]
}

TEST_CASE_FIXTURE(example, "neighbour_lists") {
  //! [neighbour_lists]
  float xyz[] = {0, 0, 0, /**/ 1, 0, 0, /**/ 4, 0, 0, /**/ 9, 0, 0};
  float place[] = {3, 0, 0};
  const auto cloud = make_view(xyz, {1, 4, 3}), query = make_view(place, {1, 1, 3});
  neighbour_lists found(ex, 1, 3);  // once, for one query and three neighbours
  radius_search(ex, found, cloud, query, {.radius = 2.5});
  CHECK(printed(found.lists().members) == "[1, 2, -1]");
  CHECK(item(ex, found.count()) == 2);
  //! [neighbour_lists]
}

TEST_CASE_FIXTURE(example, "voxel_query") {
  //! [voxel_query]
  //! [voxel_query_options]
  float points[] = {0.5, 0, 0, /**/ 1.5, 0, 0, /**/ 3.5, 0, 0};
  int table[] = {0, 1, -1, 2};  // the point in each of four voxels along x
  float query[] = {2.5, 0, 0};
  int cell[] = {0, 0, 0, 2};  // the query's b, z, y, x
  const voxel_query_options options = {.range = 1, .radius = 5, .count = 3};
  const auto found = voxel_query(make_view(points, {3, 3}), make_view(query, {1, 3}),
                                 make_view(cell, {1, 4}), make_view(table, {1, 1, 1, 4}), options);
  CHECK(printed(eval(ex, found)) == "[[1, 2, 1]]");
  //! [voxel_query_options]
  //! [voxel_query]
}

TEST_CASE_FIXTURE(example, "group_points") {
  //! [group_points]
  float features[] = {10, 20, 30};
  int indices[] = {2, 0, /**/ 1, -1};
  const auto grouped = group_points(make_view(features, {1, 1, 3}), make_view(indices, {1, 2, 2}));
  CHECK(printed(eval(ex, grouped)) == "[[[[30, 10], [20, 0]]]]");
  //! [group_points]
}

TEST_CASE_FIXTURE(example, "three_interpolate") {
  //! [three_interpolate]
  float features[] = {10, 20, 30, 40}, weights[] = {0.5, 0.25, 0.25};
  int indices[] = {3, 0, 2};
  const auto blended = three_interpolate(
      make_view(features, {1, 1, 4}), make_view(indices, {1, 1, 3}), make_view(weights, {1, 1, 3}));
  CHECK(item(ex, blended) == 20 + 2.5 + 7.5);
  //! [three_interpolate]
}

}  // namespace
}  // namespace examples

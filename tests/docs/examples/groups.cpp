// Groups of rows, bird's-eye pooling and voxels.

#include <cmath>

#include "example.hpp"

namespace examples {
namespace {

TEST_CASE_FIXTURE(example, "make_segments") {
  //! [make_segments]
  //! [segments]
  int index[] = {1, 0, 1};
  const segments<host_space> groups = make_segments(ex, make_view(index, {3}), 2);
  CHECK(printed(groups.lists().begin) == "[0, 1, 3]");
  CHECK(printed(groups.lists().members) == "[1, 0, 2]");  // row 1, and then rows 0 and 2
  //! [segments]
  //! [make_segments]
}

TEST_CASE_FIXTURE(example, "segment_options") {
  //! [segment_options]
  int index[] = {1, -1, 0};
  CHECK_THROWS_AS(make_segments(ex, make_view(index, {3}), 2), error);

  const segment_options options = {.drop_outside = true};
  const auto groups = make_segments(ex, make_view(index, {3}), 2, options);
  CHECK(printed(eval(ex, segment_index(groups))) == "[1, -1, 0]");
  //! [segment_options]
}

TEST_CASE_FIXTURE(example, "reserve_segments") {
  //! [reserve_segments]
  //! [update_segments]
  auto groups = reserve_segments(ex, 3, 2);  // once, for three rows in two groups
  int index[] = {1, 0, 1};
  float values[] = {10, 20, 30};
  update_segments(ex, groups, make_view(index, {3}));  // for each frame
  CHECK(printed(eval(ex, segment_sum(make_view(values, {3, 1}), groups))) == "[[20], [40]]");
  //! [update_segments]
  //! [reserve_segments]
}

TEST_CASE_FIXTURE(example, "segment_sum") {
  //! [segment_sum]
  float data[] = {10, 20, 30};
  int index[] = {1, 0, 1};  // each row's group
  const auto values = make_view(data, {3, 1});
  const auto groups = make_segments(ex, make_view(index, {3}), 2);
  CHECK(printed(eval(ex, segment_sum(values, groups))) == "[[20], [40]]");
  //! [segment_sum]
}

TEST_CASE_FIXTURE(example, "segment_mean") {
  //! [segment_mean]
  float data[] = {10, 20, 40};
  int index[] = {1, 0, 1};  // each row's group
  const auto values = make_view(data, {3, 1});
  const auto groups = make_segments(ex, make_view(index, {3}), 2);
  CHECK(printed(eval(ex, segment_mean(values, groups))) == "[[20], [25]]");
  //! [segment_mean]
}

TEST_CASE_FIXTURE(example, "segment_max") {
  //! [segment_max]
  float data[] = {10, 20, 30};
  int index[] = {1, 0, 1};  // each row's group
  const auto values = make_view(data, {3, 1});
  const auto groups = make_segments(ex, make_view(index, {3}), 2);
  CHECK(printed(eval(ex, segment_max(values, groups))) == "[[20], [30]]");
  //! [segment_max]
}

TEST_CASE_FIXTURE(example, "segment_min") {
  //! [segment_min]
  float data[] = {10, 20, 30};
  int index[] = {1, 0, 1};  // each row's group
  const auto values = make_view(data, {3, 1});
  const auto groups = make_segments(ex, make_view(index, {3}), 2);
  CHECK(printed(eval(ex, segment_min(values, groups))) == "[[20], [10]]");
  //! [segment_min]
}

TEST_CASE_FIXTURE(example, "segment_argmax") {
  //! [segment_argmax]
  float data[] = {10, 20, 30};
  int index[] = {1, 0, 1};  // each row's group
  const auto values = make_view(data, {3, 1});
  const auto groups = make_segments(ex, make_view(index, {3}), 2);
  CHECK(printed(eval(ex, segment_argmax(values, groups))) == "[[1], [2]]");
  //! [segment_argmax]
}

TEST_CASE_FIXTURE(example, "segment_argmin") {
  //! [segment_argmin]
  float data[] = {10, 20, 30};
  int index[] = {1, 0, 1};  // each row's group
  const auto values = make_view(data, {3, 1});
  const auto groups = make_segments(ex, make_view(index, {3}), 2);
  CHECK(printed(eval(ex, segment_argmin(values, groups))) == "[[1], [0]]");
  //! [segment_argmin]
}

TEST_CASE_FIXTURE(example, "segment_softmax") {
  //! [segment_softmax]
  float data[] = {5, 9, 5};
  int index[] = {1, 0, 1};  // each row's group
  const auto values = make_view(data, {3, 1});
  const auto groups = make_segments(ex, make_view(index, {3}), 2);
  CHECK(printed(eval(ex, segment_softmax(values, groups))) == "[[0.5], [1], [0.5]]");
  //! [segment_softmax]
}

TEST_CASE_FIXTURE(example, "segment_log_softmax") {
  //! [segment_log_softmax]
  float data[] = {5, 9, 5};
  int index[] = {1, 0, 1};  // each row's group
  const auto values = make_view(data, {3, 1});
  const auto groups = make_segments(ex, make_view(index, {3}), 2);
  CHECK(printed(eval(ex, segment_log_softmax(values, groups, 0))) == "[[-0.6931], [0], [-0.6931]]");
  //! [segment_log_softmax]
}

TEST_CASE_FIXTURE(example, "segment_logsumexp") {
  //! [segment_logsumexp]
  float data[] = {5, 9, 5};
  int index[] = {1, 0, 1};  // each row's group
  const auto values = make_view(data, {3, 1});
  const auto groups = make_segments(ex, make_view(index, {3}), 2);
  CHECK(printed(eval(ex, segment_logsumexp(values, groups))) == "[[9], [5.693]]");  // 5 + ln 2
  //! [segment_logsumexp]
}

TEST_CASE_FIXTURE(example, "segment_std") {
  //! [segment_std]
  //! [segment_std_options]
  float data[] = {10, 20, 30};
  int index[] = {1, 0, 1};  // each row's group
  const auto values = make_view(data, {3, 1});
  const auto groups = make_segments(ex, make_view(index, {3}), 2);
  CHECK(printed(eval(ex, segment_std(values, groups))) == "[[0], [14.14]]");
  const segment_std_options options = {.unbiased = false};
  CHECK(printed(eval(ex, segment_std(values, groups, options))) == "[[0], [10]]");
  //! [segment_std_options]
  //! [segment_std]
}

TEST_CASE_FIXTURE(example, "segment_gather") {
  //! [segment_gather]
  int index[] = {1, 0, 1};
  float of_groups[] = {10, 20};
  const auto groups = make_segments(ex, make_view(index, {3}), 2);
  CHECK(printed(eval(ex, segment_gather(make_view(of_groups, {2, 1}), groups))) ==
        "[[20], [10], [20]]");
  //! [segment_gather]
}

TEST_CASE_FIXTURE(example, "segment_index") {
  //! [segment_index]
  int index[] = {1, 0, 1};
  const auto groups = make_segments(ex, make_view(index, {3}), 2);
  CHECK(printed(eval(ex, segment_index(groups))) == "[1, 0, 1]");
  //! [segment_index]
}

TEST_CASE_FIXTURE(example, "segment_rank") {
  //! [segment_rank]
  int index[] = {1, 0, 1, 1};
  const auto groups = make_segments(ex, make_view(index, {4}), 2);
  CHECK(printed(eval(ex, segment_rank(groups))) == "[0, 0, 1, 2]");
  //! [segment_rank]
}

TEST_CASE_FIXTURE(example, "scatter_sum") {
  //! [scatter_sum]
  float values[] = {10, 20, 30};
  int places[] = {2, 0, 2};
  CHECK(printed(eval(ex, scatter_sum(make_view(values, {3}), 0, make_view(places, {3}), 3))) ==
        "[20, 0, 40]");
  //! [scatter_sum]
}

TEST_CASE_FIXTURE(example, "grid_cluster") {
  //! [grid_cluster]
  //! [grid_cluster_options]
  float points[] = {0.5, 0.5, /**/ 2.5, 0.5, /**/ 0.5, 1.5};
  const grid_cluster_options options = {.size = {1, 1}, .start = {0, 0}, .end = {2.5, 1.5}};
  // of 3 x 2 cells
  CHECK(printed(eval(ex, grid_cluster(make_view(points, {3, 2}), options))) == "[0, 2, 3]");
  //! [grid_cluster_options]
  //! [grid_cluster]
}

TEST_CASE_FIXTURE(example, "bev_cells") {
  //! [bev_cells]
  int coordinates[] = {0, 1, 0, 0, /**/ 1, 2, 0, 0, /**/ 5, 0, 0, 0};  // h, w, d, b
  const dims<4> grid = {1, 1, 2, 3};                                   // B, D, H, W
  CHECK(printed(eval(ex, bev_cells(make_view(coordinates, {3, 4}), grid))) == "[1, 5, -1]");
  //! [bev_cells]
}

TEST_CASE_FIXTURE(example, "bev_pool") {
  //! [bev_pool]
  int coordinates[] = {0, 1, 0, 0, /**/ 1, 0, 0, 0, /**/ 0, 1, 0, 0};  // h, w, d, b
  float features[] = {10, 20, 30};
  const dims<4> grid = {1, 1, 2, 2};  // B, D, H, W
  const auto cells = make_segments(ex, bev_cells(make_view(coordinates, {3, 4}), grid), 4);
  CHECK(printed(eval(ex, bev_pool(make_view(features, {3, 1}), cells, grid))) ==
        "[[[[[0, 40], [20, 0]]]]]");
  //! [bev_pool]
}

TEST_CASE_FIXTURE(example, "bev_pool_v2") {
  //! [bev_pool_v2]
  //! [bev_pool_v2_options]
  // One pixel's feature is spread over two depths, which lie in cells 0 and 2.
  float depth[] = {0.25, 0.75}, feature[] = {100};
  int of_depth[] = {0, 1}, of_feature[] = {0, 0}, of_cell[] = {0, 2};
  const bev_pool_v2_options options = {.sorted = true};
  const auto pooled =
      bev_pool_v2(make_view(depth, {2}), make_view(feature, {1, 1}), make_view(of_depth, {2}),
                  make_view(of_feature, {2}), make_view(of_cell, {2}), {1, 1, 1, 3}, options);
  CHECK(printed(eval(ex, pooled)) == "[[[[[25, 0, 75]]]]]");
  //! [bev_pool_v2_options]
  //! [bev_pool_v2]
}

TEST_CASE_FIXTURE(example, "voxelize") {
  //! [voxelize]
  //! [voxel_map]
  float xyz[] = {2.25, 0, 0, /**/ 0.5, 0, 0, /**/ 2.75, 0, 0};
  const auto points = make_view(xyz, {3, 3});
  const voxel_options options = {.voxel_size = {1, 1, 1}, .range = {0, 0, 0, 4, 4, 4}};
  const voxel_map<host_space> voxels = voxelize(ex, points, options);
  CHECK(printed(voxels.sites().coordinates()) == "[[0, 0, 0, 2], [0, 0, 0, 0]]");  // scan, z, y, x
  CHECK(printed(voxels.voxel_of_point()) == "[0, 1, 0]");
  CHECK(printed(eval(ex, voxels.point_counts())) == "[2, 1]");
  //! [voxel_map]
  //! [voxelize]
}

TEST_CASE_FIXTURE(example, "voxel_options") {
  //! [voxel_options]
  float xyz[] = {2.25, 0, 0, /**/ 0.5, 0, 0, /**/ 1.5, 0, 0};
  const voxel_options options = {
      .voxel_size = {1, 1, 1}, .range = {0, 0, 0, 4, 4, 4}, .max_voxels = 2, .sorted = true};
  const auto voxels = voxelize(ex, make_view(xyz, {3, 3}), options);
  CHECK(printed(voxels.voxel_of_point()) == "[1, 0, -1]");  // The last point came too late.
  //! [voxel_options]
}

TEST_CASE_FIXTURE(example, "voxel_coordinates") {
  //! [voxel_coordinates]
  float xyz[] = {2.5, 1.5, 0.5, /**/ 9, 0, 0};
  const voxel_options options = {.voxel_size = {1, 1, 1}, .range = {0, 0, 0, 4, 4, 4}};
  const auto cells = voxel_coordinates(make_view(xyz, {2, 3}), options);
  CHECK(printed(eval(ex, cells)) == "[[0, 1, 2], [-1, -1, -1]]");  // z, y, x
  //! [voxel_coordinates]
}

TEST_CASE_FIXTURE(example, "voxel_mean") {
  //! [voxel_mean]
  float xyz[] = {2.25, 0, 0, /**/ 0.5, 0, 0, /**/ 2.75, 0, 0};
  const auto points = make_view(xyz, {3, 3});
  const voxel_options options = {.voxel_size = {1, 1, 1}, .range = {0, 0, 0, 4, 4, 4}};
  const auto voxels = voxelize(ex, points, options);
  CHECK(printed(eval(ex, voxel_mean(points, voxels))) == "[[2.5, 0, 0], [0.5, 0, 0]]");
  //! [voxel_mean]
}

TEST_CASE_FIXTURE(example, "voxel_max") {
  //! [voxel_max]
  float xyz[] = {2.25, 0, 0, /**/ 0.5, 0, 0, /**/ 2.75, 0, 0};
  const auto points = make_view(xyz, {3, 3});
  const voxel_options options = {.voxel_size = {1, 1, 1}, .range = {0, 0, 0, 4, 4, 4}};
  float intensity[] = {10, 20, 30};
  const auto voxels = voxelize(ex, points, options);
  CHECK(printed(eval(ex, voxel_max(make_view(intensity, {3, 1}), voxels))) == "[[30], [20]]");
  //! [voxel_max]
}

TEST_CASE_FIXTURE(example, "voxel_points") {
  //! [voxel_points]
  float xyz[] = {2.25, 0, 0, /**/ 0.5, 0, 0, /**/ 2.75, 0, 0};
  const auto points = make_view(xyz, {3, 3});
  const voxel_options options = {.voxel_size = {1, 1, 1}, .range = {0, 0, 0, 4, 4, 4}};
  float intensity[] = {10, 20, 30};
  const auto voxels = voxelize(ex, points, options);
  const auto listed = voxel_points(make_view(intensity, {3, 1}), voxels, 2);
  CHECK(printed(eval(ex, listed)) == "[[[10], [30]], [[20], [0]]]");
  //! [voxel_points]
}

TEST_CASE_FIXTURE(example, "reserve_voxels") {
  //! [reserve_voxels]
  //! [update_voxels]
  const voxel_options options = {
      .voxel_size = {1, 1, 1}, .range = {0, 0, 0, 4, 4, 4}, .max_voxels = 3};
  auto voxels = reserve_voxels(ex, 3, options);  // once, for three points

  float xyz[] = {2.25, 0, 0, /**/ 2.75, 0, 0, /**/ NAN, NAN, NAN};  // a short scan, padded
  update_voxels(ex, voxels, make_view(xyz, {3, 3}));
  CHECK(item(ex, voxels.sites().count()) == 1);
  CHECK(printed(eval(ex, voxels.point_counts())) == "[2, 0, 0]");
  //! [update_voxels]
  //! [reserve_voxels]
}

}  // namespace
}  // namespace examples

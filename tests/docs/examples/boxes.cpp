// Overlaps, suppression, the box coder and points in boxes.

#include <cmath>
#include <numbers>

#include "example.hpp"

namespace examples {
namespace {

TEST_CASE_FIXTURE(example, "box_iou") {
  //! [box_iou]
  float box[] = {0, 0, 2, 2};     // x1, y1, x2, y2
  float others[] = {0, 0, 2, 1,   // its upper half
                    1, 0, 3, 2};  // moved by half its width
  CHECK(printed(eval(ex, box_iou(make_view(box, {1, 4}), make_view(others, {2, 4})))) ==
        "[[0.5, 0.3333]]");
  //! [box_iou]
}

TEST_CASE_FIXTURE(example, "box_iou_rotated") {
  //! [box_iou_rotated]
  float box[] = {0, 0, 4, 2, 0};  // cx, cy, w, h, radians
  float upright[] = {0, 0, 4, 2, std::numbers::pi_v<float> / 2};
  const auto overlaps = box_iou_rotated(make_view(box, {1, 5}), make_view(upright, {1, 5}));
  CHECK(printed(eval(ex, overlaps)) == "[[0.3333]]");  // 4 of 12
  //! [box_iou_rotated]
}

TEST_CASE_FIXTURE(example, "box_iou_rotated_options") {
  //! [box_iou_rotated_options]
  //! [overlap_mode]
  float inner[] = {0, 0, 1, 1, 0}, outer[] = {0, 0, 2, 2, 0};
  const auto a = make_view(inner, {1, 5}), b = make_view(outer, {1, 5});
  const box_iou_rotated_options options = {.mode = overlap_mode::iof};  // over the first box's area
  CHECK(printed(eval(ex, box_iou_rotated(a, b, options))) == "[[1]]");
  CHECK(printed(eval(ex, box_iou_rotated(a, b, {.mode = overlap_mode::iou}))) == "[[0.25]]");
  //! [overlap_mode]
  //! [box_iou_rotated_options]
}

TEST_CASE_FIXTURE(example, "paired_box_iou_rotated") {
  //! [paired_box_iou_rotated]
  float predicted[] = {0, 0, 2, 2, 0, /**/ 5, 5, 1, 1, 0};  // cx, cy, w, h, radians
  float wanted[] = {1, 0, 2, 2, 0, /**/ 5, 5, 2, 2, 0};
  const auto overlaps =
      paired_box_iou_rotated(make_view(predicted, {2, 5}), make_view(wanted, {2, 5}));
  CHECK(printed(eval(ex, overlaps)) == "[0.3333, 0.25]");
  //! [paired_box_iou_rotated]
}

TEST_CASE_FIXTURE(example, "box_iou3d") {
  //! [box_iou3d]
  float cube[] = {0, 0, 0, 2, 2, 2, 0};  // x, y, z, dx, dy, dz, heading
  float moved[] = {1, 0, 1, 2, 2, 2, 0};
  const auto a = make_view(cube, {1, 7}), b = make_view(moved, {1, 7});
  CHECK(printed(eval(ex, box_iou3d(a, b))) == "[[0.1429]]");  // 2 of 14
  //! [box_iou3d]
}

TEST_CASE_FIXTURE(example, "paired_box_iou3d") {
  //! [paired_box_iou3d]
  float cube[] = {0, 0, 0, 2, 2, 2, 0};  // x, y, z, dx, dy, dz, heading
  float moved[] = {1, 0, 1, 2, 2, 2, 0};
  const auto a = make_view(cube, {1, 7}), b = make_view(moved, {1, 7});
  CHECK(printed(eval(ex, paired_box_iou3d(a, b))) == "[0.1429]");  // 2 of 14
  //! [paired_box_iou3d]
}

TEST_CASE_FIXTURE(example, "bev_iou") {
  //! [bev_iou]
  float cube[] = {0, 0, 0, 2, 2, 2, 0};  // x, y, z, dx, dy, dz, heading
  float moved[] = {1, 0, 1, 2, 2, 2, 0};
  const auto a = make_view(cube, {1, 7}), b = make_view(moved, {1, 7});
  CHECK(printed(eval(ex, bev_iou(a, b))) == "[[0.3333]]");  // 2 of 6, whatever the heights
  //! [bev_iou]
}

TEST_CASE_FIXTURE(example, "paired_bev_iou") {
  //! [paired_bev_iou]
  float cube[] = {0, 0, 0, 2, 2, 2, 0};  // x, y, z, dx, dy, dz, heading
  float moved[] = {1, 0, 1, 2, 2, 2, 0};
  const auto a = make_view(cube, {1, 7}), b = make_view(moved, {1, 7});
  CHECK(printed(eval(ex, paired_bev_iou(a, b))) == "[0.3333]");  // 2 of 6, whatever the heights
  //! [paired_bev_iou]
}

TEST_CASE_FIXTURE(example, "bev_overlap") {
  //! [bev_overlap]
  float cube[] = {0, 0, 0, 2, 2, 2, 0};  // x, y, z, dx, dy, dz, heading
  float moved[] = {1, 0, 1, 2, 2, 2, 0};
  const auto a = make_view(cube, {1, 7}), b = make_view(moved, {1, 7});
  CHECK(printed(eval(ex, bev_overlap(a, b))) == "[[2]]");
  //! [bev_overlap]
}

TEST_CASE_FIXTURE(example, "paired_bev_overlap") {
  //! [paired_bev_overlap]
  float cube[] = {0, 0, 0, 2, 2, 2, 0};  // x, y, z, dx, dy, dz, heading
  float moved[] = {1, 0, 1, 2, 2, 2, 0};
  const auto a = make_view(cube, {1, 7}), b = make_view(moved, {1, 7});
  CHECK(printed(eval(ex, paired_bev_overlap(a, b))) == "[2]");
  //! [paired_bev_overlap]
}

TEST_CASE_FIXTURE(example, "corners_to_centres") {
  //! [corners_to_centres]
  float box[] = {0, 0, 4, 2, 90};  // x1, y1, x2, y2, degrees
  CHECK(printed(eval(ex, corners_to_centres(make_view(box, {1, 5})))) == "[[2, 1, 4, 2, 1.571]]");
  //! [corners_to_centres]
}

TEST_CASE_FIXTURE(example, "centres_to_corners") {
  //! [centres_to_corners]
  float box[] = {3, 2, 4, 2, std::numbers::pi_v<float> / 2};  // cx, cy, w, h, radians
  CHECK(printed(eval(ex, centres_to_corners(make_view(box, {1, 5})))) == "[[1, 1, 5, 3, 90]]");
  //! [centres_to_corners]
}

TEST_CASE_FIXTURE(example, "nms") {
  //! [nms]
  float corners[] = {0, 0, 4, 4,   // x1, y1, x2, y2
                     0, 0, 4, 3,   // three quarters of the first
                     8, 8, 9, 9};  // apart from both
  float confidence[] = {0.8F, 0.9F, 0.3F};
  const auto boxes = make_view(corners, {3, 4});
  const auto scores = make_view(confidence, {3});
  CHECK(printed(nms(ex, boxes, scores, {.iou_threshold = 0.5})) == "[1, 2]");
  //! [nms]
}

TEST_CASE_FIXTURE(example, "nms_options") {
  //! [nms_options]
  float corners[] = {0, 0, 4, 4,   // x1, y1, x2, y2
                     0, 0, 4, 3,   // three quarters of the first
                     8, 8, 9, 9};  // apart from both
  float confidence[] = {0.8F, 0.9F, 0.3F};
  const auto boxes = make_view(corners, {3, 4});
  const auto scores = make_view(confidence, {3});
  const nms_options options = {.iou_threshold = 0.8, .min_score = 0.4};
  CHECK(printed(nms(ex, boxes, scores, options)) == "[1, 0]");  // The last scores too little.
  //! [nms_options]
}

TEST_CASE_FIXTURE(example, "batched_nms") {
  //! [batched_nms]
  float corners[] = {0, 0, 4, 4, /**/ 0, 0, 4, 4, /**/ 0, 0, 4, 4};  // one box, three times
  float scores[] = {0.9F, 0.8F, 0.7F};
  int labels[] = {5, 5, 6};
  const auto kept = batched_nms(ex, make_view(corners, {3, 4}), make_view(scores, {3}),
                                make_view(labels, {3}), {.iou_threshold = 0.5});
  CHECK(printed(kept) == "[0, 2]");  // the best of each class
  //! [batched_nms]
}

TEST_CASE_FIXTURE(example, "selection") {
  //! [selection]
  float corners[] = {0, 0, 4, 4,   // x1, y1, x2, y2
                     0, 0, 4, 3,   // three quarters of the first
                     8, 8, 9, 9};  // apart from both
  float confidence[] = {0.8F, 0.9F, 0.3F};
  const auto boxes = make_view(corners, {3, 4});
  const auto scores = make_view(confidence, {3});
  selection kept(ex, 3);  // allocated once, and filled for each frame
  nms(ex, kept, boxes, scores, {.iou_threshold = 0.5});
  CHECK(printed(kept.indices()) == "[1, 2, -1]");
  CHECK(item(ex, kept.count()) == 2);
  CHECK(item(ex, kept.overflow()) == 0);
  //! [selection]
}

TEST_CASE_FIXTURE(example, "take") {
  //! [take]
  float rows[] = {1, 2, /**/ 3, 4, /**/ 5, 6};
  int wanted[] = {2, 0, -1};
  CHECK(printed(eval(ex, take(make_view(rows, {3, 2}), make_view(wanted, {3})))) ==
        "[[5, 6], [1, 2], [0, 0]]");
  //! [take]
}

TEST_CASE_FIXTURE(example, "nms_rotated") {
  //! [nms_rotated]
  float boxes[] = {0, 0, 8, 1, 0,     // cx, cy, w, h, radians
                   1, 0, 8, 1, 0,     // moved a little
                   0, 0, 8, 1, 1.5};  // across the first
  float scores[] = {0.9F, 0.8F, 0.7F};
  const auto kept =
      nms_rotated(ex, make_view(boxes, {3, 5}), make_view(scores, {3}), {.iou_threshold = 0.5});
  CHECK(printed(kept) == "[0, 2]");
  //! [nms_rotated]
}

TEST_CASE_FIXTURE(example, "batched_nms_rotated") {
  //! [batched_nms_rotated]
  float boxes[] = {0, 0, 8, 1, 1, /**/ 0, 0, 8, 1, 1, /**/ 0, 0, 8, 1, 1};  // one box, three times
  float scores[] = {0.9F, 0.8F, 0.7F};
  int labels[] = {5, 5, 6};
  const auto kept = batched_nms_rotated(ex, make_view(boxes, {3, 5}), make_view(scores, {3}),
                                        make_view(labels, {3}), {.iou_threshold = 0.5});
  CHECK(printed(kept) == "[0, 2]");  // the best of each class
  //! [batched_nms_rotated]
}

TEST_CASE_FIXTURE(example, "nms3d") {
  //! [nms3d]
  float boxes[] = {0, 0, 0, 8, 1, 1, 0,     // x, y, z, dx, dy, dz, heading
                   0, 0, 9, 8, 1, 1, 0,     // far above it, which plays no part
                   0, 0, 0, 8, 1, 1, 1.5};  // across the first
  float scores[] = {0.9F, 0.8F, 0.7F};
  const auto kept =
      nms3d(ex, make_view(boxes, {3, 7}), make_view(scores, {3}), {.iou_threshold = 0.5});
  CHECK(printed(kept) == "[0, 2]");
  //! [nms3d]
}

TEST_CASE_FIXTURE(example, "nms3d_normal") {
  //! [nms3d_normal]
  float boxes[] = {0, 0, 0, 8, 1, 1, 0,     // x, y, z, dx, dy, dz, heading
                   0, 0, 0, 8, 1, 1, 1.5};  // the same but for its heading, which plays no part
  float scores[] = {0.8F, 0.9F};
  const auto kept =
      nms3d_normal(ex, make_view(boxes, {2, 7}), make_view(scores, {2}), {.iou_threshold = 0.5});
  CHECK(printed(kept) == "[1]");
  //! [nms3d_normal]
}

TEST_CASE_FIXTURE(example, "circle_nms") {
  //! [circle_nms]
  //! [circle_nms_options]
  float centres[] = {0, 0, /**/ 2, 0, /**/ 0, 3};
  float scores[] = {0.9F, 0.8F, 0.7F};
  const circle_nms_options options = {.squared_distance = 4};
  const auto kept = circle_nms(ex, make_view(centres, {3, 2}), make_view(scores, {3}), options);
  CHECK(printed(kept) == "[0, 2]");
  //! [circle_nms_options]
  //! [circle_nms]
}

TEST_CASE_FIXTURE(example, "soft_nms") {
  //! [soft_nms]
  float corners[] = {0, 0, 4, 4,   // x1, y1, x2, y2
                     0, 0, 4, 3,   // three quarters of the first
                     8, 8, 9, 9};  // apart from both
  float confidence[] = {0.8F, 0.9F, 0.3F};
  const auto boxes = make_view(corners, {3, 4});
  const auto scores = make_view(confidence, {3});
  const auto picked = soft_nms(ex, boxes, scores);
  CHECK(printed(picked.indices) == "[1, 2, 0]");
  CHECK(printed(picked.values) == "[0.9, 0.3, 0.2]");  // 0.8 has been multiplied by 1 - 0.75.
  //! [soft_nms]
}

TEST_CASE_FIXTURE(example, "soft_nms_options") {
  //! [soft_nms_options]
  //! [soft_nms_method]
  float corners[] = {0, 0, 4, 4,   // x1, y1, x2, y2
                     0, 0, 4, 3,   // three quarters of the first
                     8, 8, 9, 9};  // apart from both
  float confidence[] = {0.8F, 0.9F, 0.3F};
  const auto boxes = make_view(corners, {3, 4});
  const auto scores = make_view(confidence, {3});
  const soft_nms_options options = {.sigma = 0.5625, .method = soft_nms_method::gaussian};
  const auto picked = soft_nms(ex, boxes, scores, options);
  CHECK(printed(picked.values) == "[0.9, 0.3, 0.2943]");  // 0.8 exp(-0.75^2 / sigma)
  //! [soft_nms_method]
  //! [soft_nms_options]
}

TEST_CASE_FIXTURE(example, "rotated_box_encode") {
  //! [rotated_box_encode]
  //! [rotated_box_encode_options]
  float anchor[] = {0, 0, 4, 4, 0}, box[] = {1, 0, 5, 8, 45};  // x1, y1, x2, y2, degrees
  const rotated_box_encode_options options = {.weight = {10, 10, 1, 1, 1}};
  const auto deltas =
      rotated_box_encode(make_view(anchor, {1, 5, 1}), make_view(box, {1, 5, 1}), options);

  // The centre moves by a quarter and a half of the anchor's size, and the height doubles.
  CHECK(printed(eval(ex, deltas)) == "[[[2.5], [5], [0], [0.6931], [1]]]");
  //! [rotated_box_encode_options]
  //! [rotated_box_encode]
}

TEST_CASE_FIXTURE(example, "rotated_box_decode") {
  //! [rotated_box_decode]
  //! [rotated_box_decode_options]
  float anchor[] = {10, 10, 14, 14, 0};  // x1, y1, x2, y2, degrees
  float deltas[] = {0.25, 0, 0, 100, 1};
  const rotated_box_decode_options options = {.max_log_ratio =
                                                  std::log(2)};  // A side at most doubles.
  const auto box =
      rotated_box_decode(make_view(anchor, {1, 5, 1}), make_view(deltas, {1, 5, 1}), options);
  CHECK(printed(eval(ex, box)) == "[[[11], [8], [15], [16], [45]]]");
  //! [rotated_box_decode_options]
  //! [rotated_box_decode]
}

TEST_CASE_FIXTURE(example, "points_in_boxes") {
  //! [points_in_boxes]
  float points[] = {0, 0, 0, /**/ 1.5, 0, 0, /**/ 9, 0, 0};
  float boxes[] = {0, 0, 0, 2, 2, 2, 0,   // x, y, z, dx, dy, dz, heading
                   0, 0, 0, 4, 4, 4, 0};  // around the first
  const auto found = points_in_boxes(make_view(points, {1, 3, 3}), make_view(boxes, {1, 2, 7}));
  CHECK(printed(eval(ex, found)) == "[[0, 1, -1]]");
  //! [points_in_boxes]
}

TEST_CASE_FIXTURE(example, "points_in_boxes_mask") {
  //! [points_in_boxes_mask]
  float points[] = {0, 0, 0, /**/ 1.5, 0, 0, /**/ 9, 0, 0};
  float boxes[] = {0, 0, 0, 2, 2, 2, 0,   // x, y, z, dx, dy, dz, heading
                   0, 0, 0, 4, 4, 4, 0};  // around the first
  const auto mask = points_in_boxes_mask(make_view(points, {1, 3, 3}), make_view(boxes, {1, 2, 7}));
  CHECK(printed(eval(ex, mask)) == "[[[1, 1], [0, 1], [0, 0]]]");
  //! [points_in_boxes_mask]
}

TEST_CASE_FIXTURE(example, "points_in_boxes_options") {
  //! [points_in_boxes_options]
  float points[] = {0, 0, -0.5, /**/ 0, 0, 1.5}, box[] = {0, 0, 0, 2, 2, 2, 0};
  const points_in_boxes_options options = {.z_at_bottom = true};  // It reaches from z = 0 to 2.
  const auto found =
      points_in_boxes(make_view(points, {1, 2, 3}), make_view(box, {1, 1, 7}), options);
  CHECK(printed(eval(ex, found)) == "[[-1, 0]]");
  //! [points_in_boxes_options]
}

TEST_CASE_FIXTURE(example, "make_box_map") {
  //! [make_box_map]
  //! [box_map]
  //! [box_map_options]
  float xyz[] = {1, 0, 0, /**/ -1, 0, 0, /**/ 1, 1, 0};
  float cube[] = {0, 0, 0, 4, 4, 4, 0};  // x, y, z, dx, dy, dz, heading
  const auto points = make_view(xyz, {3, 3}), box = make_view(cube, {1, 7});
  const box_map_options options = {.cells = {2, 1, 1}};  // the box's two halves along x
  const box_map<host_space> map = make_box_map(ex, points, box, options);
  CHECK(printed(eval(ex, map.point_counts())) == "[1, 2]");
  CHECK(item(ex, map.count()) == 3);
  //! [box_map_options]
  //! [box_map]
  //! [make_box_map]
}

TEST_CASE_FIXTURE(example, "box_links") {
  //! [box_links]
  float xyz[] = {1, 0, 0, /**/ -1, 0, 0, /**/ 1, 1, 0};
  float cube[] = {0, 0, 0, 4, 4, 4, 0};  // x, y, z, dx, dy, dz, heading
  const auto points = make_view(xyz, {3, 3}), box = make_view(cube, {1, 7});
  const auto map = make_box_map(ex, points, box, {.cells = {2, 1, 1}});
  const box_links<host_space> links = map.links();
  CHECK(printed(links.points_of.begin) == "[0, 1, 3]");
  CHECK(printed(links.points_of.members) == "[1, 0, 2]");  // point 1, and then points 0 and 2
  //! [box_links]
}

TEST_CASE_FIXTURE(example, "reserve_box_map") {
  //! [reserve_box_map]
  //! [update_box_map]
  float xyz[] = {1, 0, 0, /**/ -1, 0, 0, /**/ 1, 1, 0};
  float cube[] = {0, 0, 0, 4, 4, 4, 0};  // x, y, z, dx, dy, dz, heading
  const auto points = make_view(xyz, {3, 3}), box = make_view(cube, {1, 7});
  auto map = reserve_box_map(ex, points, box, {.cells = {2, 1, 1}}, 8);  // once
  xyz[0] = -1;                                                           // A point moves.
  update_box_map(ex, map, points, box);                                  // for each frame
  CHECK(printed(eval(ex, map.point_counts())) == "[2, 1]");
  CHECK(item(ex, map.overflow()) == 0);
  //! [update_box_map]
  //! [reserve_box_map]
}

TEST_CASE_FIXTURE(example, "roiaware_pool3d") {
  //! [roiaware_pool3d]
  float xyz[] = {1, 0, 0, /**/ -1, 0, 0, /**/ 1, 1, 0};
  float cube[] = {0, 0, 0, 4, 4, 4, 0};  // x, y, z, dx, dy, dz, heading
  const auto points = make_view(xyz, {3, 3}), box = make_view(cube, {1, 7});
  float features[] = {10, 20, 30};
  const auto map = make_box_map(ex, points, box, {.cells = {2, 1, 1}});
  const auto pooled = eval(ex, roiaware_pool3d(make_view(features, {3, 1}), map));
  CHECK(printed(pooled) == "[[[[[20]]], [[[30]]]]]");  // the maximum in each half of the box
  //! [roiaware_pool3d]
}

TEST_CASE_FIXTURE(example, "roiaware_pool3d_options") {
  //! [roiaware_pool3d_options]
  //! [pool_mode]
  float xyz[] = {1, 0, 0, /**/ -1, 0, 0, /**/ 1, 1, 0};
  float cube[] = {0, 0, 0, 4, 4, 4, 0};  // x, y, z, dx, dy, dz, heading
  const auto points = make_view(xyz, {3, 3}), box = make_view(cube, {1, 7});
  float features[] = {10, 20, 30};
  const auto map = make_box_map(ex, points, box);  // The box is one cell.
  const roiaware_pool3d_options options = {.mode = pool_mode::mean, .max_points = 2};
  CHECK(item(ex, roiaware_pool3d(make_view(features, {3, 1}), map, options)) == 15);
  //! [pool_mode]
  //! [roiaware_pool3d_options]
}

TEST_CASE_FIXTURE(example, "roipoint_pool3d") {
  //! [roipoint_pool3d]
  float xyz[] = {1, 0, 0, /**/ 9, 0, 0, /**/ 0, 1, 0}, features[] = {10, 20, 30};
  float cube[] = {0, 0, 0, 4, 4, 4, 0};  // It holds the first point and the last.
  const auto points = make_view(xyz, {1, 3, 3});
  const auto map = make_box_map(ex, points, make_view(cube, {1, 1, 7}));
  const auto pooled = eval(ex, roipoint_pool3d(points, make_view(features, {1, 3, 1}), map, 3));
  CHECK(printed(pooled) == "[[[[1, 0, 0, 10], [0, 1, 0, 30], [1, 0, 0, 10]]]]");
  //! [roipoint_pool3d]
}

}  // namespace
}  // namespace examples

#include <cmath>

#include "reference/expressions.hpp"
#include "support/checks.hpp"

namespace test::box3d_cases {
namespace {

array solids(random& rng, index count, double reach) {
  array boxes = rng.uniform({count, 7}, -reach, reach);
  for (index row = 0; row < count; ++row) {
    boxes(row, 2) = rng.uniform(-1, 1);
    for (int side = 3; side < 6; ++side) boxes(row, side) = rng.uniform(1, 4);
  }
  return rounded_to<float>(boxes);
}

TEST_CASE("3-D boxes: one that has met its target stays there") {
  random rng(2);
  const array a = solids(rng, 12, 1.5);
  executor ex;
  const placed<double, 2> x(ex, a), dx(ex, blank(a.shape)), y(ex, a);
  const auto moving = strida::with_grad(x.view, dx.view);
  strida::backward(
      ex, strida::paired_box_iou3d(moving, y.view) + 2 * strida::paired_bev_iou(moving, y.view));
  check_close(dx.read(), array(a.shape), tolerance_for<double>(1));
  check_error([&] { strida::bev_iou(x.view.slice(1, 0, 5), y.view); }, {"bev_iou", "(N, 7)"});
}

TEST_CASE("boxes: overlaps and their gradients do not depend on the unit of length") {
  random rng(6);
  const array a = solids(rng, 9, 1), b = solids(rng, 9, 1);
  for_each_executor([&](executor& ex) {
    const auto results_in = [&](double unit) {
      const array units({7}, {unit, unit, unit, unit, unit, unit, 1});
      const placed<float, 2> x(ex, a * units), dx(ex, blank(a.shape)), y(ex, b * units);
      const auto marked = strida::with_grad(x.view, dx.view);
      std::vector<array> results{values_of(ex, strida::box_iou3d(x.view, y.view))};
      const auto add = [&](const auto& overlap) {
        results.push_back(values_of(ex, overlap));
        strida::backward(ex, overlap);
        results.push_back(dx.read() * units);
      };
      add(strida::paired_box_iou3d(marked, y.view));
      add(strida::paired_bev_iou(marked, y.view));
      // (y, z, dx, dy) serve as corners.
      add(strida::box_iou(strida::with_grad(x.view.slice(1, 1, 5), dx.view.slice(1, 1, 5)),
                          y.view.slice(1, 1, 5)));
      return results;
    };
    const std::vector<array> expected = results_in(1);
    for (const double unit : {0x1p-9, 0x1p-50, 0x1p50}) {
      const std::vector<array> got = results_in(unit);
      for (std::size_t i = 0; i < got.size(); ++i)
        check_close(got[i], expected[i], tolerance_for<float>(1));
    }
    // A 5 mm cube, at the origin and where floats are 6 cm apart, and a box with no volume.
    const placed<float, 2> cubes(
        ex, array({3, 7}, {0,     0,     0,   0.005, 0.005, 0.005, 0, 4e5, 5e6, 1e6, 0.005,
                           0.005, 0.005, 0.3, 9,     9,     9,     1, 1,   0,   0}));
    check_values(values_of(ex, strida::paired_box_iou3d(cubes.view, cubes.view)), {1, 1, 0},
                 tolerance_for<float>(1));
    check_values(values_of(ex, strida::box_iou3d(cubes.view, cubes.view)),
                 {1, 0, 0, 0, 1, 0, 0, 0, 0}, tolerance_for<float>(1));
  });
}

TEST_CASE("3-D boxes: a pair that is not finite gives NaN, in both passes") {
  // Row f has the odd value in field f, and the last row has none.
  array sound({8, 7}, 1.0), expected({8}, NAN), gradient({8, 7}, NAN);
  expected(7) = 1;
  std::fill_n(&gradient(7, 0), 7, 0);
  for (const double odd : {NAN, INFINITY, -INFINITY}) {
    array broken = sound;
    for (int field = 0; field < 7; ++field) broken(field, field) = odd;
    executor ex;
    const placed<double, 2> x(ex, broken), dx(ex, blank({8, 7})), y(ex, sound),
        dy(ex, blank({8, 7}));
    const auto first = strida::with_grad(x.view, dx.view),
               second = strida::with_grad(y.view, dy.view);
    for (const auto& overlap :
         {strida::paired_box_iou3d(first, second), strida::paired_box_iou3d(second, first)}) {
      check_close(values_of(ex, overlap), expected);
      strida::backward(ex, overlap);
      check_close(dx.read(), gradient, tolerance_for<double>(1));
      check_close(dy.read(), gradient, tolerance_for<double>(1));
    }
    check_values(values_of(ex, strida::paired_bev_iou(x.view, y.view)),
                 {NAN, NAN, 1, NAN, NAN, 1, NAN, 1});
  }
}

TEST_CASE("circle_nms: many centres") {
  random rng(4);
  // Enough centres for the CPU's tree, and whole numbers, so that many lie exactly at the limit.
  constexpr index count = emulated ? 200 : 2500;
  const array centres = rng.multiples({count, 2}, 0, emulated ? 40 : 200, 1);
  std::vector<double> apart;
  for (index row = 0; row < count; ++row) {
    const auto is_near = [&](double kept) {
      return std::pow(centres(row, 0) - centres(kept, 0), 2) +
                 std::pow(centres(row, 1) - centres(kept, 1), 2) <=
             5;
    };
    if (std::none_of(apart.begin(), apart.end(), is_near))
      apart.push_back(static_cast<double>(row));
  }
  for_each_executor([&](executor& ex) {
    const placed<float, 2> spots(ex, centres, rng);
    const placed<float, 1> level(ex, array({count}, 1.0));
    const auto circles = strida::circle_nms(ex, spots.view, level.view, {5});
    check_values(values_of(ex, circles.view()), apart);
    strida::selection kept(ex, 2);
    strida::circle_nms(ex, kept, spots.view, level.view, {5});
    check_values(values_of(ex, kept.indices()), {apart[0], apart[1]});
    check_error([&] { strida::circle_nms(ex, spots.view, level.view, {-1}); },
                {"circle_nms", "squared_distance"});
  });
}

TEST_CASE("points_in_boxes: a box reaches exactly from a bottom that is given") {
  constexpr index count = 200;
  random rng(9);
  array boxes({count, 1, 7}, 1), points({count, 4, 3}, 1), expected({count, 4});
  for (index b = 0; b < count; ++b) {
    const auto bottom = static_cast<float>(rng.uniform(-3, 3));
    const auto height = static_cast<float>(rng.uniform(0.1, 4));
    boxes(b, 0, 2) = points(b, 0, 2) = bottom;
    boxes(b, 0, 5) = height;
    points(b, 1, 2) = bottom + height;
    points(b, 2, 2) = std::nextafter(bottom, -9.0F);
    points(b, 3, 2) = std::nextafter(bottom + height, 9.0F);
    expected(b, 2) = expected(b, 3) = -1;
  }
  for_each_executor([&](executor& ex) {
    const placed<float, 3> cloud(ex, points), solid(ex, boxes);
    check_close(
        values_of(ex, strida::points_in_boxes(cloud.view, solid.view, {.z_at_bottom = true})),
        expected);
  });
}

}  // namespace
}  // namespace test::box3d_cases

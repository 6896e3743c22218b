#include <cmath>

#include "reference/expressions.hpp"
#include "reference/overlap.hpp"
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

array footprints(const array& boxes) {
  array flat({boxes.shape[0], 5}, std::vector<double>());
  for (index row = 0; row < boxes.shape[0]; ++row) {
    for (const int field : {0, 1, 3, 4, 6}) flat.values.push_back(boxes(row, field));
  }
  return flat;
}

double solid_iou(const array& a, index i, const array& b, index j) {
  const double areas[] = {a(i, 3) * a(i, 4), b(j, 3) * b(j, 4)};
  const double area =
      areas[0] * reference::iou(corners_of(footprints(a), i), corners_of(footprints(b), j), true);
  const double height = std::min(a(i, 2) + a(i, 5) / 2, b(j, 2) + b(j, 5) / 2) -
                        std::max(a(i, 2) - a(i, 5) / 2, b(j, 2) - b(j, 5) / 2);
  const double common = area * std::max(height, 0.0);
  return common / (areas[0] * a(i, 5) + areas[1] * b(j, 5) - common);
}

TEST_CASE("3-D boxes: overlaps of all pairs") {
  random rng(1);
  const array a = solids(rng, 9, 3), b = solids(rng, 21, 3);
  array expected({9, 21});
  reference::for_each_index(
      {9, 21, 1, 1}, [&](index i, index j, auto...) { expected(i, j) = solid_iou(a, i, b, j); });
  for_each_executor([&](executor& ex) {
    const placed<float, 2> first(ex, a, rng), second(ex, b, rng);
    check_close(values_of(ex, strida::box_iou3d(first.view, second.view)), expected,
                tolerance_for<float>(1));
    check_close(values_of(ex, strida::bev_iou(first.view, second.view)),
                reference::box_iou(footprints(a), footprints(b)), tolerance_for<float>(1));
    check_error([&] { strida::bev_iou(first.view.slice(1, 0, 5), second.view); },
                {"bev_iou", "(N, 7)"});
  });
}

TEST_CASE("3-D boxes: the gradients of pairs") {
  random rng(2);
  const array a = solids(rng, 12, 1.5), b = solids(rng, 12, 1.5), d_out = rng.uniform({12}, -1, 1);
  const auto loss = [&](const array& first, const array& second) {
    double sum = 0;
    for (index i = 0; i < 12; ++i) {
      sum += d_out(i) * (solid_iou(first, i, second, i) +
                         2 * reference::iou(corners_of(footprints(first), i),
                                            corners_of(footprints(second), i)));
    }
    return sum;
  };
  executor ex;
  const placed<double, 2> x(ex, a), dx(ex, blank(a.shape)), y(ex, b), dy(ex, blank(a.shape));
  const auto first = strida::with_grad(x.view, dx.view),
             second = strida::with_grad(y.view, dy.view);
  const auto both =
      strida::paired_box_iou3d(first, second) + 2 * strida::paired_bev_iou(first, second);
  strida::backward(ex, both, placed<double, 1>(ex, d_out).view);
  check_finite_differences([&](const array& moved) { return loss(moved, b); }, a, dx.read());
  check_finite_differences([&](const array& moved) { return loss(a, moved); }, b, dy.read());

  // A box that has met its target stays there.
  strida::assign(ex, y.view, x.view);
  strida::backward(ex, both, placed<double, 1>(ex, d_out).view);
  check_close(dx.read(), array(a.shape), tolerance_for<double>(1));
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

TEST_CASE("rotated pairs: the gradient follows the options") {
  random rng(3);
  const array a = footprints(solids(rng, 6, 1)), b = footprints(solids(rng, 6, 1));
  executor ex;
  const placed<double, 2> x(ex, a), dx(ex, blank(a.shape)), y(ex, b);
  const strida::box_iou_rotated_options options{strida::overlap_mode::iof, false};
  strida::backward(
      ex, strida::paired_box_iou_rotated(strida::with_grad(x.view, dx.view), y.view, options));
  check_finite_differences(
      [&](const array& moved) {
        const placed<double, 2> at(ex, moved);
        return reference::dot(
            values_of(ex, strida::paired_box_iou_rotated(at.view, y.view, options)),
            array({6}, 1.0));
      },
      a, dx.read());
}

TEST_CASE("3-D boxes: suppression") {
  random rng(4);
  const array boxes = solids(rng, 90, 9), scores = rng.multiples({90}, 0, 1, 0.125), labels({90});
  array unturned = footprints(boxes);
  for (index row = 0; row < 90; ++row) unturned(row, 4) = 0;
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
    const placed<float, 2> solid(ex, boxes, rng), spots(ex, centres, rng);
    const placed<float, 1> ranks(ex, scores), level(ex, array({count}, 1.0));
    const auto turned = strida::nms3d(ex, solid.view, ranks.view, {0.1});
    check_values(values_of(ex, turned.view()),
                 reference::nms(footprints(boxes), scores, labels, 0.1));
    const auto upright = strida::nms3d_normal(ex, solid.view, ranks.view, {0.1});
    check_values(values_of(ex, upright.view()), reference::nms(unturned, scores, labels, 0.1));
    const auto circles = strida::circle_nms(ex, spots.view, level.view, {5});
    check_values(values_of(ex, circles.view()), apart);
    strida::selection kept(ex, 2);
    strida::circle_nms(ex, kept, spots.view, level.view, {5});
    check_values(values_of(ex, kept.indices()), {apart[0], apart[1]});
    check_error([&] { strida::circle_nms(ex, spots.view, level.view, {-1}); },
                {"circle_nms", "squared_distance"});
  });
}

TEST_CASE("3-D boxes: the points in them") {
  random rng(5);
  array boxes = solids(rng, 22, 4), points = rounded_to<float>(rng.uniform({2, 60, 3}, -3, 3));
  std::copy_n(std::begin({0.0, 0.0, 0.0, 2.0, 2.0, 2.0, 0.0}), 7, boxes.values.begin());
  std::copy_n(std::begin({0.0, 0.0, 1.0, 1.0, 0.0, 0.0, 0.0, 0.0, double{NAN}}), 9,
              points.values.begin());
  boxes.shape = {2, 11, 7};
  array mask({2, 60, 11}), first({2, 60}, -1);
  reference::for_each_index({2, 60, 11, 1}, [&](index b, index p, index t, index) {
    const auto local =
        std::complex(points(b, p, 0) - boxes(b, t, 0), points(b, p, 1) - boxes(b, t, 1)) *
        std::polar(1.0, -boxes(b, t, 6));
    const bool inside = std::abs(local.real()) < boxes(b, t, 3) / 2 &&
                        std::abs(local.imag()) < boxes(b, t, 4) / 2 &&
                        std::abs(points(b, p, 2) - boxes(b, t, 2)) <= boxes(b, t, 5) / 2;
    mask(b, p, t) = inside ? 1 : 0;
    if (inside && first(b, p) < 0) first(b, p) = static_cast<double>(t);
  });
  REQUIRE((mask(0, 0, 0) == 1 && mask(0, 1, 0) == 0));
  for_each_executor([&](executor& ex) {
    const placed<float, 3> cloud(ex, points, rng), solid(ex, boxes, rng);
    check_close(values_of(ex, strida::points_in_boxes(cloud.view, solid.view)), first);
    check_close(values_of(ex, strida::points_in_boxes_mask(cloud.view, solid.view)), mask);
    check_close(values_of(ex, strida::points_in_boxes(cloud.view, solid.view.slice(1, 0, 0))),
                array({2, 60}, -1));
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

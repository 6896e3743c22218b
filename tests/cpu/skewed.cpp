// Shapes for which the CPU has schedules of their own: many tiny images, one long axis, rois far
// larger than the image, large scenes and full voxels.

#include <algorithm>
#include <cmath>
#include <vector>

#include "reference/interpolate.hpp"
#include "reference/overlap.hpp"
#include "reference/roi_align.hpp"
#include "reference/sampling.hpp"
#include "support/checks.hpp"

namespace test::skewed_cases {
namespace {

using shape = std::vector<index>;

/// As BGR is read for RGB.
layout flipped_channels(const shape& extents) {
  layout flipped = layout::channels_last(extents);
  flipped.first = extents[1] - 1;
  flipped.strides[1] = -1;
  return flipped;
}

const std::vector<arrangement> usual_layouts{layout::row_major, layout::channels_last,
                                             flipped_channels};

TEST_CASE_TEMPLATE("skewed: resizing", T, float, strida::bfloat16) {
  // Sizes change by powers of two, so that coordinates are exact even on a long axis.
  const std::vector<std::pair<shape, strida::dims<2>>> sizes{
      {{300, 1, 2, 4}, {4, 8}},      {{40, 3, 4, 4}, {2, 8}},      {{1, 1, 1, 9000}, {1, 18000}},
      {{1, 2, 16400, 1}, {4100, 2}}, {{1, 1, 2, 8}, {1, 16384}},   {{2, 3, 40, 70}, {80, 140}},
      {{2, 3, 160, 200}, {80, 50}},  {{1, 40, 6, 130}, {12, 260}}, {{1, 16, 16, 64}, {2, 8}}};
  random rng(1);
  for (const auto& [from, to] : sizes) {
    const array input = rounded_to<T>(rng.uniform(from, 0, 1));
    const array d_out = rounded_to<T>(rng.uniform({from[0], from[1], to[0], to[1]}, -1, 1));
    for (int mode = 0; mode < 4; ++mode) {
      const strida::interpolate_options options{to, strida::resize_mode{mode}};
      const auto expected = reference::interpolate(input, d_out, {mode, false, false});
      INFO("mode ", mode, " to ", to_string(options.size));
      for_each_executor([&](executor& ex) {
        for (const arrangement& arrange : usual_layouts) {
          const auto got = run_unary<T, 4>(ex, input, d_out, arrange, [&](const auto& x) {
            return strida::interpolate(x, options);
          });
          check_close(got.out, expected.out, mode < 2 ? tolerance{} : tolerance_for<T>(1));
          check_close(got.d_input, expected.d_input,
                      tolerance_for<T>(1 + 2 * largest(expected.d_input)));
        }
      });
    }
  }
}

template <class T, int Rank>
void check_sampling(const shape& from, index points, random& rng) {
  shape at(Rank, 1);
  at[0] = from[0];
  shape to = at;
  at[Rank - 2] = to[Rank - 1] = points;
  at[Rank - 1] = Rank - 2;
  to[1] = from[1];
  array input = rounded_to<T>(rng.uniform(from, 0, 1));
  const array grid = rng.multiples(at, -1.5, 1.5, 0x1p-10);
  const array d_out = rounded_to<T>(rng.uniform(to, -1, 1));
  for (int mode = 0; mode < 2; ++mode) {
    const strida::grid_sample_options options{strida::interpolation{mode}};
    const auto expected = reference::grid_sample(input, grid, d_out, {mode, 0, false});
    const auto run = [&](executor& ex, const arrangement& arrange) {
      const placed<float, Rank> where(ex, grid);
      const placed<float, Rank> d_grid(ex, blank(at));
      const auto got = run_unary<T, Rank>(ex, input, d_out, arrange, [&](const auto& x) {
        return strida::grid_sample(x, strida::with_grad(where.view, d_grid.view), options);
      });
      return std::vector{got.out, got.d_input, d_grid.read()};
    };
    for_each_executor([&](executor& ex) {
      for (const arrangement& arrange : usual_layouts) {
        const auto got = run(ex, arrange);
        check_close(got[0], expected.out, tolerance_for<T>(1));
        check_close(got[1], expected.d_input, tolerance_for<T>(1 + largest(expected.d_input)));
        check_close(got[2], expected.d_grid, tolerance_for<float>(1 + largest(expected.d_grid)));
      }
    });
    check_deterministic([&](executor& ex) { return run(ex, layout::row_major); });
  }
}

TEST_CASE_TEMPLATE("skewed: sampling", T, float, strida::half) {
  random rng(2);
  check_sampling<T, 4>({700, 1, 3, 2}, 3, rng);
  check_sampling<T, 4>({90, 11, 1, 4}, 9, rng);
  check_sampling<T, 4>({1, 1, 37, 50}, 20000, rng);
  check_sampling<T, 4>({1, 9, 170, 300}, 100, rng);
  check_sampling<T, 5>({300, 2, 2, 1, 3}, 5, rng);
  check_sampling<T, 5>({1, 1, 9, 10, 11}, 20000, rng);
  check_sampling<T, 5>({1, 12, 30, 31, 32}, 70, rng);
}

TEST_CASE("skewed: a NaN beside a point's taps stays out of its sample") {
  // Each point has one tap, in a corner. The rest of the block that is read around it is NaN.
  const array input({1, 1, 3, 3}, {1, NAN, 2, NAN, NAN, NAN, 3, NAN, 4});
  const array grid({1, 1, 4, 2}, {-1, -1, 1, -1, -1, 1, 1, 1});
  for_each_executor([&](executor& ex) {
    const placed<float, 4> x(ex, input);
    const placed<float, 4> at(ex, grid);
    check_values(values_of(ex, strida::grid_sample(x.view, at.view)), {0.25, 0.5, 0.75, 1});
  });
}

TEST_CASE("skewed: rois that reach far past the image") {
  random rng(3);
  for (const bool rotated : {false, true}) {
    for (const index channels : {1, 16}) {
      const array input = rounded_to<float>(rng.uniform({1, channels, 20, 30}, -1, 1));
      const array rois =
          rotated
              ? array({2, 6}, {0, 40, -20, 250, 200, 0.625, 0, 10, 10, 12, 240, -2})
              : array({2, 5}, {0, -100.25, -60.25, 139.75, 139.75, 0, 25.25, -90.25, 225.25, 9.75});
      const array d_out = rounded_to<float>(rng.uniform({2, channels, 5, 5}, -1, 1));
      const auto expected = reference::roi_align(input, rois, d_out, {1, -1, true, false, false});
      CHECK(largest(expected.out) > 1e-3);
      for_each_executor([&](executor& ex) {
        const placed<float, 2> list(ex, rois);
        const auto got =
            run_unary<float, 4>(ex, input, d_out, layout::row_major, [&](const auto& x) {
              return rotated ? strida::roi_align_rotated(x, list.view, {{5, 5}})
                             : strida::roi_align(x, list.view, {{5, 5}, 1, -1, true});
            });
        check_close(got.out, expected.out, tolerance_for<float>(1));
        check_close(got.d_input, expected.d_input, tolerance_for<float>(1));
      });
    }
  }
}

TEST_CASE("skewed: position-sensitive rois give the same in either layout") {
  random rng(7);
  const array input = rng.uniform({2, 27, 20, 31}, 0, 1), d_out = rng.uniform({40, 3, 3, 3}, -1, 1);
  array boxes = rng.uniform({40, 5}, 0, 15);
  for (index k = 0; k < 40; ++k) {
    boxes(k, 0) = static_cast<double>(k % 2);
    boxes(k, 3) += boxes(k, 1), boxes(k, 4) += boxes(k, 2);
  }
  for_each_executor([&](executor& ex) {
    const placed<float, 2> rois(ex, boxes);
    const auto run = [&](const arrangement& arrange) {
      return run_unary<float, 4>(ex, input, d_out, arrange, [&](const auto& x) {
        return strida::ps_roi_align(x, rois.view, {{3, 3}});
      });
    };
    const auto planar = run(layout::row_major), packed = run(layout::channels_last);
    check_close(packed.out, planar.out, tolerance_for<float>(1));
    check_close(packed.d_input, planar.d_input, tolerance_for<float>(4));
  });
}

TEST_CASE("skewed: a roi operator's workspace stays within the size of one channel") {
  executor ex({.threads = 2});
  const placed<float, 4> input(ex, array({1, 1, 700, 900}, 1));
  const placed<float, 4> gradient(ex, blank({1, 1, 700, 900}));
  const placed<float, 2> rois(ex, array({1, 5}, {0, 0, 0, 890, 690}));
  const auto pooled =
      strida::roi_align(strida::with_grad(input.view, gradient.view), rois.view, {{7, 7}});
  check_close(values_of(ex, pooled), array({1, 1, 7, 7}, 1), tolerance_for<float>(100));
  strida::backward(ex, pooled);
  CHECK(ex.workspace_capacity() < input.view.size() * sizeof(float));
}

TEST_CASE("skewed: suppression in a large scene keeps what testing every pair keeps" * large()) {
  constexpr index count = 2600;
  random rng(4);
  array boxes = rng.multiples({count, 4}, -400, 400, 0.25);
  for (index i = 0; i < count; ++i) {
    // A few span the scene, a few lie far away, and some are stripes, flat or inside out.
    const double far = i % 97 == 0 ? 1e12 : 0;
    const double side = i % 50 == 0 ? 700 : far > 0 ? 1e11 : 24;
    for (int axis = 0; axis < 2; ++axis) {
      const double stretch = i % 23 == axis ? 9 : i % 41 == axis ? 0 : i % 43 <= axis ? -1 : 1;
      boxes(i, axis) += far;
      boxes(i, axis + 2) = boxes(i, axis) + std::round(stretch * side * rng.uniform(0.2, 1));
    }
    // A third nearly repeat the box before, so that a high threshold also drops some.
    for (int field = 0; field < 4 && i % 3 == 2; ++field)
      boxes(i, field) = boxes(i - 1, field) + std::round(rng.uniform(-1, 1));
    if (i % 201 == 0) boxes(i, i % 4) = rng.among<double>({NAN, INFINITY, -INFINITY});
  }
  boxes = rounded_to<float>(boxes);
  const array scores = rounded_to<float>(rng.uniform({count}, 0, 1));
  for (const double threshold : {0.0, 0.2371, 0.8713}) {
    const auto expected = reference::nms(boxes, scores, array({count}), threshold);
    if (threshold > 0) REQUIRE(expected.size() > 1500);  // enough for the tree
    for_each_executor([&](executor& ex) {
      const placed<float, 2> list(ex, boxes);
      const placed<float, 1> ranks(ex, scores);
      const auto kept = strida::nms(ex, list.view, ranks.view, {threshold});
      CHECK(std::vector<double>(kept.data(), kept.data() + kept.size()) == expected);
    });
  }
}

TEST_CASE("skewed: so does the suppression of rotated boxes" * large()) {
  constexpr index count = 2600;
  random rng(6);
  array boxes = rng.uniform({count, 5}, -900, 900);
  for (index i = 0; i < count; ++i) {
    boxes(i, 2) = rng.uniform(1, 25);
    boxes(i, 3) = i % 41 == 0 ? 0 : rng.uniform(1, 25);
    for (int field = 0; field < 5 && i % 2 == 1; ++field)
      boxes(i, field) = boxes(i - 1, field) + rng.uniform(-1, 1) * (field < 2 ? 4 : 0.3);
  }
  const array scores = rng.uniform({count}, 0, 1);
  for (const double threshold : {1e-6, 0.3, 0.7}) {
    const auto expected = reference::nms(boxes, scores, array({count}), threshold);
    executor ex;
    const placed<double, 2> list(ex, boxes);
    const placed<double, 1> ranks(ex, scores);
    const auto kept = strida::nms_rotated(ex, list.view, ranks.view, {threshold});
    check_values(values_of(ex, kept.view()), expected);
  }
}

TEST_CASE("skewed: the mean of full voxels") {
  constexpr index count = 9000;
  random rng(5);
  array points({count, 3}, 0.5);
  for (index i = 0; i < count; ++i) points(i, 0) = i % 100 == 0 ? 1.5 : i % 3 == 0 ? 2.5 : 0.5;
  const array features = rounded_to<float>(rng.uniform({count, 6}, -1, 1));
  const array d_out = rounded_to<float>(rng.uniform({3, 6}, -1, 1));
  double members[3] = {};
  for (index i = 0; i < count; ++i) ++members[static_cast<int>(points(i, 0))];
  reference::unary_result expected{array({3, 6}), array({count, 6})};
  for (index i = 0; i < count * 6; ++i) {
    const auto voxel = static_cast<index>(points(i / 6, 0));
    expected.out(voxel, i % 6) += features.values[i] / members[voxel];
    expected.d_input.values[i] = d_out(voxel, i % 6) / members[voxel];
  }
  check_deterministic([&](executor& ex) {
    const placed<float, 2> scan(ex, points);
    const auto map = strida::voxelize(
        ex, scan.view, {.voxel_size = {1, 1, 1}, .range = {0, 0, 0, 3, 1, 1}, .sorted = true});
    const auto got = run_unary<float, 2>(ex, features, d_out, any_layouts(rng),
                                         [&](const auto& x) { return strida::voxel_mean(x, map); });
    check_close(got.out, expected.out, tolerance_for<float>(0.01));
    check_close(got.d_input, expected.d_input, tolerance_for<float>(0));
    return std::vector{got.d_input};
  });
}

TEST_CASE("skewed: a call that fails keeps none of its workspace") {
  executor ex;
  const placed<float, 4> input(ex, array({1, 1, 300, 300}, 1));
  const placed<float, 2> rois(ex, array({1, 5}, {7, 0, 0, 9, 9}));
  ex.release_workspace();
  check_error(
      [&] {
        strida::eval(ex, strida::roi_align(input.view * 2, rois.view, {{2, 2}}));
      },
      {"roi 0"});
  CHECK(ex.workspace_capacity() == 0);
}

}  // namespace
}  // namespace test::skewed_cases

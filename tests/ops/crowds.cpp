// Gradients and sums where very many terms meet in one element, or differ widely in size. Inputs
// are small multiples of a power of two, so every sum is exact in any order.

#include <cmath>

#include "reference/attention.hpp"
#include "reference/roi_align.hpp"
#include "reference/sampling.hpp"
#include "support/checks.hpp"

namespace test::crowds_cases {
namespace {

/// Two in three points lie at `spot`.
array crowded(random& rng, const std::vector<index>& shape, double low, double spot) {
  array points = rng.multiples(shape, low, 1, 0.25);
  const auto axes = static_cast<std::size_t>(shape.back());
  for (std::size_t i = 0; i < points.values.size(); ++i) {
    if (i / axes % 3 != 0) points.values[i] = spot;
  }
  return points;
}

TEST_CASE("crowds: thousands of points on one cell of a plane or a volume") {
  random rng(1);
  for (const index channels : {3, 9, 16}) {
    for (const int mode : {0, 1}) {
      CAPTURE(channels);
      CAPTURE(mode);
      const strida::grid_sample_options options{strida::interpolation{mode},
                                                strida::padding::border};
      const array image({2, channels, 2, 2}), flat = crowded(rng, {2, 37, 101, 2}, -1, 0.25);
      const array volume({2, channels, 2, 2, 2}), deep = crowded(rng, {2, 1, 37, 101, 3}, -1, 0.25);
      const array d_out = rng.multiples({2, channels, 37, 101}, -2, 2, 1);
      const array d_deep({2, channels, 1, 37, 101}, d_out.values);
      const array in_plane = reference::grid_sample(image, flat, d_out, {mode, 1, false}).d_input;
      const array in_volume =
          reference::grid_sample(volume, deep, d_deep, {mode, 1, false}).d_input;
      for_each_executor([&](executor& ex) {
        const placed<float, 4> grid(ex, flat);
        const placed<float, 5> cube(ex, deep);
        const auto sample = [&](const auto& at) {
          return [&](const auto& x) { return strida::grid_sample(x, at.view, options); };
        };
        check_close(run_unary<float, 4>(ex, image, d_out, any_layouts(rng), sample(grid)).d_input,
                    in_plane);
        check_close(run_unary<float, 5>(ex, volume, d_deep, any_layouts(rng), sample(cube)).d_input,
                    in_volume);
      });
    }
  }
}

TEST_CASE("crowds: every query attends to one place") {
  random rng(2);
  for (const index channels : {8, 4, 3}) {
    CAPTURE(channels);
    const array value({2, 12, 2, channels});
    const array locations = crowded(rng, {2, 900, 2, 2, 4, 2}, 0, 0.375);
    const array weights = rng.multiples({2, 900, 2, 2, 4}, 0, 1, 0.5);
    const array d_out = rng.multiples({2, 900, 2 * channels}, -2, 2, 1);
    const array expected =
        reference::deformable_attention(value, {2, 4, 2, 2}, locations, weights, d_out).d_value;
    for_each_executor([&](executor& ex) {
      const placed<float, 6> l(ex, locations);
      const placed<float, 5> w(ex, weights);
      const auto got =
          run_unary<float, 4, 3>(ex, value, d_out, layout::row_major, [&](const auto& v) {
            return strida::multi_scale_deformable_attn(v, {{2, 4}, {2, 2}}, l.view, w.view);
          });
      check_close(got.d_input, expected);
    });
  }
}

TEST_CASE("crowds: thousands of rois on one spot, in two images that take turns") {
  constexpr index count = 2100;
  random rng(5);
  array rois({count, 5});
  for (index k = 0; k < count; ++k) {
    rois(k, 0) = k % 3 == 0 ? 1 : 0;
    for (int axis = 1; axis <= 2; ++axis)
      rois(k, axis + 2) = (rois(k, axis) = static_cast<double>(rng.between(0, 2))) + 4;
  }
  const array input({2, 4, 7, 9});
  for (const bool sensitive : {false, true}) {
    const array d_out = rng.multiples({count, sensitive ? 1 : 4, 2, 2}, -2, 2, 1);
    const array expected =
        reference::roi_align(input, rois, d_out, {1, 2, true, sensitive, false}).d_input;
    for_each_executor([&](executor& ex) {
      const placed<float, 2> list(ex, rois);
      const auto got = run_unary<float, 4>(ex, input, d_out, any_layouts(rng), [&](const auto& x) {
        return sensitive ? strida::ps_roi_align(x, list.view, {{2, 2}, 1, 2})
                         : strida::roi_align(x, list.view, {{2, 2}, 1, 2, true});
      });
      check_close(got.d_input, expected);
    });
  }
}

TEST_CASE("crowds: thousands of points in one voxel, with and without a cap") {
  constexpr index before = 45, crowd = 4096, channels = 6;
  random rng(3);
  array points({before + crowd, 3}, 0.5);
  for (index p = before; p < before + crowd; ++p) points(p, 0) = 1.5;
  const array features = rng.multiples({before + crowd, channels}, -8, 8, 1);
  for (const index counted : {crowd, crowd / 2}) {
    array means({2, channels}), d_features(features.shape);
    reference::for_each_index(
        {before + counted, channels, 1, 1}, [&](index p, index c, index, index) {
          d_features(p, c) = 1.0 / static_cast<double>(p < before ? before : counted);
          means(p < before ? 0 : 1, c) += features(p, c) * d_features(p, c);
        });
    for_each_executor([&](executor& ex) {
      const auto map =
          strida::voxelize(ex, placed<float, 2>(ex, points).view, {{1, 1, 1}, {0, 0, 0, 2, 1, 1}});
      const auto got =
          run_unary<float, 2>(ex, features, array(means.shape, 1), any_layouts(rng),
                              [&](const auto& x) { return strida::voxel_mean(x, map, counted); });
      check_close(got.out, means, tolerance_for<float>(0.01));
      check_close(got.d_input, d_features, tolerance_for<float>(0));
    });
  }
}

TEST_CASE("crowds: a chain of boxes, each of which would suppress the next") {
  constexpr index count = 2100;
  array boxes({count, 4}), scores({count});
  std::vector<double> every_other;
  for (index i = 0; i < count; ++i) {
    boxes(i, 2) = (boxes(i, 0) = static_cast<double>(i)) + 4;
    boxes(i, 3) = 1;
    scores(i) = static_cast<double>(-i);
    // Box 0 stands apart, so the survivors end each group of 32 and of 1,024.
    if (i == 0 || i % 2 == 1) every_other.push_back(static_cast<double>(i));
  }
  boxes(0, 1) = -1;
  boxes(0, 3) = 0;
  for_each_executor([&](executor& ex) {
    const placed<float, 2> b(ex, boxes);
    const placed<float, 1> s(ex, scores);
    const array kept = values_of(ex, strida::nms(ex, b.view, s.view, {0.5}));
    CHECK(kept.values == every_other);
  });
}

TEST_CASE("crowds: each pixel's gradient is right at its own magnitude, and so are infinities") {
  const std::vector<double> first{0x1p126, 0x1p-120, 3, INFINITY, INFINITY, NAN, -INFINITY, 0};
  const std::vector<double> second{0x1p125, 0x1p-121, -0x1p-20, 1, -INFINITY, 1, -INFINITY, 0};
  array grid({1, 2, 8, 2}), d_out({1, 1, 2, 8}), expected({1, 1, 1, 8});
  for (index x = 0; x < 8; ++x) {
    grid(0, 0, x, 0) = grid(0, 1, x, 0) = (static_cast<double>(x) - 3.5) / 4;
    expected(0, 0, 0, x) = (d_out(0, 0, 0, x) = first[x]) + (d_out(0, 0, 1, x) = second[x]);
  }
  for_each_executor([&](executor& ex) {
    const placed<float, 4> points(ex, grid);
    const auto got = run_unary<float, 4>(
        ex, array(expected.shape), d_out, layout::row_major, [&](const auto& x) {
          return strida::grid_sample(x, points.view, {strida::interpolation::nearest});
        });
    check_close(got.d_input, expected);
  });
}

TEST_CASE("crowds: an array that is both the input and the grid gets both gradients") {
  random rng(4);
  for (const index channels : {3, 9}) {
    const array x = rng.multiples({1, channels, 4, 2}, -1, 1, 0.125);
    const array d_out = rng.multiples({1, channels, channels, 4}, -2, 2, 1);
    const auto expected = reference::grid_sample(x, x, d_out, {0, 0, false});
    array both = expected.d_input;
    for (std::size_t i = 0; i < both.values.size(); ++i)
      both.values[i] += expected.d_grid.values[i];
    for_each_executor([&](executor& ex) {
      const auto got = run_unary<float, 4>(ex, x, d_out, layout::row_major, [](const auto& marked) {
        return strida::grid_sample(marked, marked);
      });
      check_close(got.d_input, both);
    });
  }
}

}  // namespace
}  // namespace test::crowds_cases

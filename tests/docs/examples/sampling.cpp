// Sampling at given points.

#include "example.hpp"

namespace examples {
namespace {

TEST_CASE_FIXTURE(example, "grid_sample") {
  //! [grid_sample]
  float pixels[] = {0, 4, 8, 12};
  float points[] = {0, 0, 0.5, -0.5};  // (x, y): the image's centre, and the top right pixel's
  const auto image = make_view(pixels, {1, 1, 2, 2}), grid = make_view(points, {1, 1, 2, 2});
  CHECK(printed(eval(ex, grid_sample(image, grid))) == "[[[[6, 4]]]]");
  //! [grid_sample]
}

TEST_CASE_FIXTURE(example, "grid_sample_options") {
  //! [grid_sample_options]
  float pixels[] = {10, 20}, point[] = {0.5, 0};
  const auto image = make_view(pixels, {1, 1, 1, 2}), grid = make_view(point, {1, 1, 1, 2});
  const grid_sample_options options = {.align_corners = true};  // -1 and 1 are the two centres.
  CHECK(item(ex, grid_sample(image, grid, options)) == 17.5);
  CHECK(item(ex, grid_sample(image, grid)) == 20);
  //! [grid_sample_options]
}

TEST_CASE_FIXTURE(example, "interpolation") {
  //! [interpolation]
  float pixels[] = {10, 20}, point[] = {0.25, 0};  // three quarters of the way to the second pixel
  const auto image = make_view(pixels, {1, 1, 1, 2}), grid = make_view(point, {1, 1, 1, 2});
  CHECK(item(ex, grid_sample(image, grid, {.mode = interpolation::bilinear})) == 17.5);
  CHECK(item(ex, grid_sample(image, grid, {.mode = interpolation::nearest})) == 20);
  //! [interpolation]
}

TEST_CASE_FIXTURE(example, "padding") {
  //! [padding]
  float pixels[] = {10, 20}, point[] = {2.5, 0};  // two pixels past the last
  const auto image = make_view(pixels, {1, 1, 1, 2}), grid = make_view(point, {1, 1, 1, 2});
  CHECK(item(ex, grid_sample(image, grid, {.padding = padding::zeros})) == 0);
  CHECK(item(ex, grid_sample(image, grid, {.padding = padding::border})) == 20);
  CHECK(item(ex, grid_sample(image, grid, {.padding = padding::reflection})) == 10);
  //! [padding]
}

TEST_CASE_FIXTURE(example, "grid_sample_tangent") {
  //! [grid_sample_tangent]
  float pixels[] = {0, 4, 8, 12}, centre[] = {0, 0}, down[] = {0, 1};
  const auto image = make_view(pixels, {1, 1, 2, 2}), grid = make_view(centre, {1, 1, 1, 2});

  // A unit of this grid is one pixel, and the second row is brighter by 8.
  CHECK(item(ex, grid_sample_tangent(image, grid, make_view(down, {1, 1, 1, 2}))) == 8);
  //! [grid_sample_tangent]
}

TEST_CASE_FIXTURE(example, "identity_grid") {
  //! [identity_grid]
  CHECK(printed(eval(ex, identity_grid({1, 2}))) == "[[[[-0.5, 0], [0.5, 0]]]]");
  //! [identity_grid]
}

TEST_CASE_FIXTURE(example, "grid_options") {
  //! [grid_options]
  const grid_options options = {.align_corners = true};
  CHECK(printed(eval(ex, identity_grid({1, 2}, options))) == "[[[[-1, 0], [1, 0]]]]");
  //! [grid_options]
}

TEST_CASE_FIXTURE(example, "affine_grid") {
  //! [affine_grid]
  float matrix[] = {2, 0, 0.25, 0, 1, 0.5};  // doubles x, and then moves by (0.25, 0.5)
  const auto grid = affine_grid(make_view(matrix, {1, 2, 3}), {1, 2});
  CHECK(printed(eval(ex, grid)) == "[[[[-0.75, 0.5], [1.25, 0.5]]]]");
  //! [affine_grid]
}

TEST_CASE_FIXTURE(example, "multi_scale_deformable_attn") {
  //! [multi_scale_deformable_attn]
  float pixels[] = {10, 20, 100};         // a level of 1 x 2, and one of 1 x 1
  float points[] = {0.5, 0.5, 0.5, 0.5};  // the middle of each
  float weights[] = {1, 0.5};
  const auto attended = multi_scale_deformable_attn(
      make_view(pixels, {1, 3, 1, 1}), {{1, 2}, {1, 1}}, make_view(points, {1, 1, 1, 2, 1, 2}),
      make_view(weights, {1, 1, 1, 2, 1}));
  CHECK(item(ex, attended) == 15 + 50);
  //! [multi_scale_deformable_attn]
}

TEST_CASE_FIXTURE(example, "multi_scale_deformable_attn_tangent") {
  //! [multi_scale_deformable_attn_tangent]
  float pixels[] = {10, 20}, middle[] = {0.5, 0.5}, weight[] = {1}, right[] = {1, 0};
  const auto slope = multi_scale_deformable_attn_tangent(
      make_view(pixels, {1, 2, 1, 1}), {{1, 2}}, make_view(middle, {1, 1, 1, 1, 1, 2}),
      make_view(weight, {1, 1, 1, 1, 1}), make_view(right, {1, 1, 1, 1, 1, 2}));
  CHECK(item(ex, slope) == 20);  // 10 for each pixel, of which the level's width has two
  //! [multi_scale_deformable_attn_tangent]
}

}  // namespace
}  // namespace examples

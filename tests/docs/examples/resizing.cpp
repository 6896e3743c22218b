// Resizing.

#include "example.hpp"

namespace examples {
namespace {

TEST_CASE_FIXTURE(example, "interpolate") {
  //! [interpolate]
  float pixels[] = {0, 4};
  const auto image = make_view(pixels, {1, 1, 1, 2});
  const auto wider = interpolate(image, {.size = {1, 4}, .mode = resize_mode::bilinear});
  CHECK(printed(eval(ex, wider)) == "[[[[0, 1, 3, 4]]]]");
  //! [interpolate]
}

TEST_CASE_FIXTURE(example, "interpolate_options") {
  //! [interpolate_options]
  float pixels[] = {0, 6};
  const auto image = make_view(pixels, {1, 1, 1, 2});
  const interpolate_options options = {
      .size = {1, 4}, .mode = resize_mode::bilinear, .align_corners = true};
  CHECK(printed(eval(ex, interpolate(image, options))) == "[[[[0, 2, 4, 6]]]]");
  //! [interpolate_options]
}

TEST_CASE_FIXTURE(example, "resize_options") {
  //! [resize_options]
  float samples[] = {0, 4};
  const resize_options<1> options = {.size = {4}, .mode = resize_mode::linear};  // for a line
  CHECK(printed(eval(ex, interpolate(make_view(samples, {1, 1, 2}), options))) ==
        "[[[0, 1, 3, 4]]]");
  //! [resize_options]
}

TEST_CASE_FIXTURE(example, "resize_mode") {
  //! [resize_mode]
  float pixels[] = {1, 2, 3, 4};
  const auto halved = [&](resize_mode mode) {
    return eval(ex, interpolate(make_view(pixels, {1, 1, 1, 4}), {{1, 2}, mode}));
  };
  CHECK(printed(halved(resize_mode::nearest)) == "[[[[1, 3]]]]");
  CHECK(printed(halved(resize_mode::nearest_exact)) == "[[[[2, 4]]]]");
  CHECK(printed(halved(resize_mode::area)) == "[[[[1.5, 3.5]]]]");
  //! [resize_mode]
}

TEST_CASE_FIXTURE(example, "upsample_bicubic2d") {
  //! [upsample_bicubic2d]
  //! [upsample_bicubic2d_options]
  float pixels[] = {0, 0, 32};
  const auto image = make_view(pixels, {1, 1, 1, 3});
  const upsample_bicubic2d_options options = {.size = {1, 5}, .align_corners = true};

  // Halfway between pixels, the four weights are -3, 19, 19 and -3, over 32. So it overshoots.
  CHECK(printed(eval(ex, upsample_bicubic2d(image, options))) == "[[[[0, -3, 0, 16, 32]]]]");
  //! [upsample_bicubic2d_options]
  //! [upsample_bicubic2d]
}

}  // namespace
}  // namespace examples

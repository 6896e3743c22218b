// Regions of interest.

#include <numbers>

#include "example.hpp"

namespace examples {
namespace {

TEST_CASE_FIXTURE(example, "roi_align") {
  //! [roi_align]
  //! [roi_align_options]
  float pixels[] = {1, 2, 3, 4,  //
                    5, 6, 7, 8};
  const auto image = make_view(pixels, {1, 1, 2, 4});
  float roi[] = {0, 0, 0, 4, 2};  // image, x1, y1, x2, y2
  const roi_align_options options = {.output_size = {1, 2}, .aligned = true};
  CHECK(printed(eval(ex, roi_align(image, make_view(roi, {1, 5}), options))) == "[[[[3.5, 5.5]]]]");
  //! [roi_align_options]
  //! [roi_align]
}

TEST_CASE_FIXTURE(example, "roi_align_max") {
  //! [roi_align_max]
  float pixels[] = {1, 2, 3, 4,  //
                    5, 6, 7, 8};
  const auto image = make_view(pixels, {1, 1, 2, 4});
  float roi[] = {0, 0, 0, 4, 2};  // image, x1, y1, x2, y2
  const auto pooled =
      roi_align_max(image, make_view(roi, {1, 5}), {.output_size = {1, 2}, .aligned = true});
  CHECK(printed(eval(ex, pooled)) == "[[[[6, 8]]]]");
  //! [roi_align_max]
}

TEST_CASE_FIXTURE(example, "roi_align_rotated") {
  //! [roi_align_rotated]
  //! [roi_align_rotated_options]
  float pixels[] = {1, 2, 3, 4,  //
                    5, 6, 7, 8};
  const auto image = make_view(pixels, {1, 1, 2, 4});
  float roi[] = {0, 2, 1, 4, 2, std::numbers::pi_v<float>};  // all of image 0, upside down
  const roi_align_rotated_options options = {.output_size = {1, 2}};
  CHECK(printed(eval(ex, roi_align_rotated(image, make_view(roi, {1, 6}), options))) ==
        "[[[[5.5, 3.5]]]]");
  //! [roi_align_rotated_options]
  //! [roi_align_rotated]
}

TEST_CASE_FIXTURE(example, "ps_roi_align") {
  //! [ps_roi_align]
  //! [ps_roi_align_options]
  float pixels[] = {1,  2,  3,  4,    // the left bin's channel
                    10, 20, 30, 40};  // the right bin's
  float roi[] = {0, 0, 0, 4, 1};      // image, x1, y1, x2, y2
  const ps_roi_align_options options = {.output_size = {1, 2}};
  const auto pooled =
      ps_roi_align(make_view(pixels, {1, 2, 1, 4}), make_view(roi, {1, 5}), options);
  CHECK(printed(eval(ex, pooled)) == "[[[[1.5, 35]]]]");
  //! [ps_roi_align_options]
  //! [ps_roi_align]
}

TEST_CASE_FIXTURE(example, "ps_roi_pool") {
  //! [ps_roi_pool]
  //! [ps_roi_pool_options]
  float pixels[] = {1,  2,  3,  4,    // the left bin's channel
                    10, 20, 30, 40};  // the right bin's
  float roi[] = {0, 0, 0, 3, 0};      // image, x1, y1, x2, y2, with the last pixel included
  const ps_roi_pool_options options = {.output_size = {1, 2}, .convention = roi_convention::rfcn};
  const auto pooled = ps_roi_pool(make_view(pixels, {1, 2, 1, 4}), make_view(roi, {1, 5}), options);
  CHECK(printed(eval(ex, pooled)) == "[[[[1.5, 35]]]]");
  //! [ps_roi_pool_options]
  //! [ps_roi_pool]
}

TEST_CASE_FIXTURE(example, "roi_convention") {
  //! [roi_convention]
  float pixels[] = {1, 2, 3, 4,  //
                    5, 6, 7, 8};
  const auto image = make_view(pixels, {1, 1, 2, 4});
  float roi[] = {0, 0.5, 0, 2, 0};  // It begins halfway between two pixels.
  const auto pooled = [&](roi_convention convention) {
    return item(ex, ps_roi_pool(image, make_view(roi, {1, 5}), {{1, 1}, 1, convention}));
  };
  CHECK(pooled(roi_convention::rfcn) == 2);         // the mean of 1, 2 and 3
  CHECK(pooled(roi_convention::caffe) == 2.5);      // of 2 and 3
  CHECK(pooled(roi_convention::torchvision) == 2);  // of 2 alone
  //! [roi_convention]
}

TEST_CASE_FIXTURE(example, "roi_pool") {
  //! [roi_pool]
  //! [roi_pool_options]
  float pixels[] = {1, 2, 3, 4,  //
                    5, 6, 7, 8};
  const auto image = make_view(pixels, {1, 1, 2, 4});
  float roi[] = {0, 0, 0, 3, 1};  // image, x1, y1, x2, y2, with the last pixel included
  const roi_pool_options options = {.output_size = {1, 2},
                                    .convention = roi_pool_convention::torchvision};
  CHECK(printed(eval(ex, roi_pool(image, make_view(roi, {1, 5}), options))) == "[[[[6, 8]]]]");
  //! [roi_pool_options]
  //! [roi_pool]
}

TEST_CASE_FIXTURE(example, "roi_pool_convention") {
  //! [roi_pool_convention]
  float pixels[] = {1, 2, 3, 4}, roi[] = {0, 0, 0, 1.25, 0};
  const auto image = make_view(pixels, {1, 1, 1, 4});
  const auto pooled = [&](roi_pool_convention convention) {
    return item(ex, roi_pool(image, make_view(roi, {1, 5}), {{1, 1}, 1, convention}));
  };
  CHECK(pooled(roi_pool_convention::torchvision) == 2);  // It rounds the corner to 1.
  CHECK(pooled(roi_pool_convention::mmcv) == 3);         // It takes every pixel that is touched.
  //! [roi_pool_convention]
}

TEST_CASE_FIXTURE(example, "deform_roi_pool") {
  //! [deform_roi_pool]
  //! [deform_roi_pool_options]
  float pixels[] = {1, 2, 3, 4};
  float roi[] = {0, 0, 0, 2, 1};                           // the first two pixels
  float offset[] = {1, 0};                                 // along x, and along y
  const deform_roi_pool_options options = {.gamma = 0.5};  // The bin moves by half the roi's width.
  const auto pooled = deform_roi_pool(make_view(pixels, {1, 1, 1, 4}), make_view(roi, {1, 5}),
                                      make_view(offset, {1, 2, 1, 1}), options);
  CHECK(item(ex, pooled) == 2.5);
  //! [deform_roi_pool_options]
  //! [deform_roi_pool]
}

}  // namespace
}  // namespace examples

// Windows over dense images.

#include "example.hpp"

namespace examples {
namespace {

TEST_CASE_FIXTURE(example, "max_pool2d") {
  //! [max_pool2d]
  //! [max_pool2d_options]
  float pixels[] = {1, 2, 3, 4,  //
                    8, 7, 6, 5};
  const max_pool2d_options options = {.kernel_size = 2};
  CHECK(printed(eval(ex, max_pool2d(make_view(pixels, {1, 1, 2, 4}), options))) == "[[[[8, 6]]]]");
  //! [max_pool2d_options]
  //! [max_pool2d]
}

TEST_CASE_FIXTURE(example, "avg_pool2d") {
  //! [avg_pool2d]
  //! [avg_pool2d_options]
  float pixels[] = {1, 2, 3,  //
                    3, 6, 9};
  const avg_pool2d_options options = {.kernel_size = 2, .stride = 1};
  CHECK(printed(eval(ex, avg_pool2d(make_view(pixels, {1, 1, 2, 3}), options))) == "[[[[3, 5]]]]");
  //! [avg_pool2d_options]
  //! [avg_pool2d]
}

}  // namespace
}  // namespace examples

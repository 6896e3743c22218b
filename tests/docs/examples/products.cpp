// Convolutions, attention and products of matrices.

#include "example.hpp"

namespace examples {
namespace {

TEST_CASE_FIXTURE(example, "conv2d") {
  //! [conv2d]
  float pixels[] = {1, 4, 9, 16}, taps[] = {-1, 1};  // the step from each pixel to the next
  const auto image = make_view(pixels, {1, 1, 1, 4}), weight = make_view(taps, {1, 1, 1, 2});
  CHECK(printed(eval(ex, conv2d(image, weight))) == "[[[[3, 5, 7]]]]");
  //! [conv2d]
}

TEST_CASE_FIXTURE(example, "conv2d_options") {
  //! [conv2d_options]
  float pixels[] = {1, 2, 3, 4}, taps[] = {1, 1};
  const auto image = make_view(pixels, {1, 1, 1, 4}), weight = make_view(taps, {1, 1, 1, 2});
  const conv2d_options options = {.stride = 2, .padding = {0, 1}};
  // 0 + 1, 2 + 3, 4 + 0
  CHECK(printed(eval(ex, conv2d(image, weight, options))) == "[[[[1, 5, 4]]]]");
  //! [conv2d_options]
}

TEST_CASE_FIXTURE(example, "conv_transpose2d") {
  //! [conv_transpose2d]
  //! [conv_transpose2d_options]
  float pixels[] = {1, 2}, taps[] = {1, 10};
  const auto image = make_view(pixels, {1, 1, 1, 2}), weight = make_view(taps, {1, 1, 1, 2});
  const conv_transpose2d_options options = {.stride = 2};  // Each pixel stamps the kernel.
  CHECK(printed(eval(ex, conv_transpose2d(image, weight, options))) == "[[[[1, 10, 2, 20]]]]");
  //! [conv_transpose2d_options]
  //! [conv_transpose2d]
}

TEST_CASE_FIXTURE(example, "deform_conv2d") {
  //! [deform_conv2d]
  float pixels[] = {10, 20, 40}, tap[] = {1};
  float moves[] = {0,   0, 0,    // along y
                   0.5, 1, -2};  // along x
  const auto image = make_view(pixels, {1, 1, 1, 3}), weight = make_view(tap, {1, 1, 1, 1});
  const auto offset = make_view(moves, {1, 2, 1, 3});
  CHECK(printed(eval(ex, deform_conv2d(image, offset, weight))) == "[[[[15, 40, 10]]]]");
  //! [deform_conv2d]
}

TEST_CASE_FIXTURE(example, "deform_conv2d_options") {
  //! [deform_conv2d_options]
  //! [deform_convention]
  float pixel[] = {10}, tap[] = {1}, move[] = {0, -1}, gradient[2];  // It samples at x = -1.
  const auto image = make_view(pixel, {1, 1, 1, 1}), weight = make_view(tap, {1, 1, 1, 1});
  const auto offset = with_grad(make_view(move, {1, 2, 1, 1}), make_view(gradient, {1, 2, 1, 1}));
  backward(ex, deform_conv2d(image, offset, weight));
  CHECK(gradient[1] == 10);

  const deform_conv2d_options options = {.convention = deform_convention::mmcv};
  backward(ex, deform_conv2d(image, offset, weight, options));
  CHECK(gradient[1] == 0);
  //! [deform_convention]
  //! [deform_conv2d_options]
}

TEST_CASE_FIXTURE(example, "matmul") {
  //! [matmul]
  float left[] = {1, 2, 3, 4}, right[] = {5, 6, 7, 8};
  CHECK(printed(eval(ex, matmul(make_view(left, {2, 2}), make_view(right, {2, 2})))) ==
        "[[19, 22], [43, 50]]");
  //! [matmul]
}

TEST_CASE_FIXTURE(example, "scaled_dot_product_attention") {
  //! [scaled_dot_product_attention]
  float query[] = {1}, keys[] = {0, 1}, values[] = {0, 100};
  const auto attended =
      scaled_dot_product_attention(make_view(query, {1, 1, 1, 1}), make_view(keys, {1, 1, 2, 1}),
                                   make_view(values, {1, 1, 2, 1}));
  // The second key has the weight e / (1 + e).
  CHECK(printed(eval(ex, attended)) == "[[[[73.11]]]]");
  //! [scaled_dot_product_attention]
}

TEST_CASE_FIXTURE(example, "attention_options") {
  //! [attention_options]
  //! [causal_mask]
  float zeros[3] = {}, values[] = {10, 20, 60};
  const auto alike = make_view(zeros, {1, 1, 3, 1});  // Equal scores give plain means.
  const attention_options options = {.causal = causal_mask::upper_left};
  const auto attended =
      scaled_dot_product_attention(alike, alike, make_view(values, {1, 1, 3, 1}), options);
  CHECK(printed(eval(ex, attended)) == "[[[[10], [15], [30]]]]");
  //! [causal_mask]
  //! [attention_options]
}

TEST_CASE_FIXTURE(example, "varlen_attn") {
  //! [varlen_attn]
  float zeros[3] = {}, values[] = {10, 20, 60};
  int starts[] = {0, 2, 3};                        // a sequence of two tokens, and one of one
  const auto alike = make_view(zeros, {3, 1, 1});  // Equal scores give plain means.
  const auto offsets = make_view(starts, {3});
  const auto attended = varlen_attn(alike, alike, make_view(values, {3, 1, 1}), offsets, offsets);
  CHECK(printed(eval(ex, attended)) == "[[[15]], [[15]], [[60]]]");
  //! [varlen_attn]
}

}  // namespace
}  // namespace examples

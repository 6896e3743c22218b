#include <sstream>

#include "support/checks.hpp"

namespace test::explain_cases {
namespace {

constexpr std::size_t image_bytes = sizeof(float) * 2 * 2 * 384 * 384;

struct arrays {
  executor ex{{.threads = 1}};
  placed<float, 4> image{ex, array({2, 2, 384, 384})};
  placed<float, 4> flow{ex, array({2, 384, 384, 2})};
  placed<float, 4> d_flow{ex, array({2, 384, 384, 2})};
  placed<float, 3> theta{ex, array({2, 2, 3})};
};

TEST_CASE_FIXTURE(arrays, "explain: a grid and the arithmetic above an operator take no pass") {
  const auto warped =
      (strida::grid_sample(image.view, strida::affine_grid(theta.view, {384, 384})) - 0.5) * 2;
  std::ostringstream text;
  text << strida::explain(warped);
  CHECK(text.str() ==
        "1 pass, 3072 bytes of workspace\nramp (384)\nramp (384)\n"
        "grid_sample (2, 2, 384, 384), with the arithmetic above it\n");
  strida::eval(ex, warped);
  CHECK(ex.workspace_capacity() < image_bytes / 20);
}

TEST_CASE_FIXTURE(arrays, "explain: an input that is read many times is stored once") {
  const auto nested =
      strida::grid_sample(strida::grid_sample(image.view, flow.view) * 2, flow.view);
  CHECK(strida::explain(nested).passes == 2);
  CHECK(strida::explain(nested).workspace_bytes == image_bytes);
  strida::eval(ex, nested);
  CHECK(ex.workspace_capacity() >= image_bytes);
  CHECK(ex.workspace_capacity() < image_bytes * 21 / 20);
}

TEST_CASE_FIXTURE(arrays, "explain: unmarked branches cost backward nothing") {
  const auto grid = strida::identity_grid({384, 384}) + strida::with_grad(flow.view, d_flow.view);
  const auto warped = strida::grid_sample(image.view, grid);
  CHECK(strida::explain_backward(warped + strida::upsample_bicubic2d(image.view, {{384, 384}}))
            .passes == 1);
  const strida::explanation loss =
      strida::explain_backward(strida::mean(strida::abs(warped - image.view)));
  CHECK(loss.passes == 2);
  CHECK(loss.workspace_bytes < image_bytes * 21 / 20);
}

TEST_CASE_FIXTURE(arrays, "explain: backward computes only the inputs that it reads") {
  const placed<float, 4> d_image(ex, array({2, 2, 384, 384}));
  const placed<float, 2> rois(ex, array({1, 5}));
  // Additions pass the gradient straight to the mark, so only the operand itself could be stored.
  const auto shifted = strida::with_grad(image.view, d_image.view) + 1;
  CHECK(strida::explain_backward(strida::grid_sample(shifted, flow.view)).workspace_bytes == 0);
  const auto pooled = strida::roi_align(shifted, rois.view, {{2, 2}});
  CHECK(strida::explain(pooled).workspace_bytes == image_bytes);
  CHECK(strida::explain_backward(pooled).workspace_bytes == 0);
}

TEST_CASE_FIXTURE(arrays, "explain: a volume is resized in two stages, the smaller result first") {
  const auto volume = image.view.reshape({1, 2, 2, 384, 384});
  const auto plan = strida::explain(strida::interpolate(volume, {{4, 192, 192}}));
  CHECK(plan.steps == "interpolate (2, 2, 192, 192)\ninterpolate (192, 2, 4, 192)\n");
  CHECK(plan.workspace_bytes == image_bytes / 4);
}

}  // namespace
}  // namespace test::explain_cases

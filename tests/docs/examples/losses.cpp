// Losses.

#include "example.hpp"

namespace examples {
namespace {

TEST_CASE_FIXTURE(example, "sigmoid_focal_loss") {
  //! [sigmoid_focal_loss]
  //! [focal_loss_options]
  float logits[] = {0, 0};  // Both classes have a probability of a half.
  int target[] = {1};
  const focal_loss_options options = {.gamma = 2, .alpha = 0.25};
  const auto losses =
      sigmoid_focal_loss(make_view(logits, {1, 2}), make_view(target, {1}), options);
  CHECK(printed(eval(ex, losses)) == "[[0.13, 0.04332]]");  // 0.75 and 0.25 times ln(2) / 4
  //! [focal_loss_options]
  //! [sigmoid_focal_loss]
}

}  // namespace
}  // namespace examples

// Runs the manual's code for Ascend.

#include "support/checks.hpp"

namespace test::manual {
namespace {

TEST_CASE("manual: Ascend") {
  constexpr int n = 1, c = 1, h = 1, w = 2;
  executor owner;
  const placed<float, 4> pixels(owner, array({n, c, h, w}, {3, 4}));
  owner.synchronize();
  float* const device_pointer = pixels.view.data();
#include "ascend_executor.inc"
  CHECK(strida::copy_to_host(ex, image)(0, 0, 0, 1) == 4);
}

}  // namespace
}  // namespace test::manual

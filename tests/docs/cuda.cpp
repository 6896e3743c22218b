// Runs the manual's code for CUDA.

#include "support/checks.hpp"

namespace test::manual {
namespace {

TEST_CASE("manual: CUDA") {
  constexpr int n = 1, c = 1, h = 2, w = 2;
  executor owner;
  const placed<float, 4> pixels(owner, array({n, c, h, w}, 3)), points(owner, array({1, 1, 1, 2})),
      result(owner, blank({1, 1, 1, 1}));
  auto workspace = strida::empty<std::byte>(owner, {1 << 16});
  owner.synchronize();
  const test::stream queue;
  const auto stream = queue.handle();
  float* const device_pointer = pixels.view.data();
#include "cuda_executor.inc"
  const auto grid = points.view, out = result.view;
  std::byte* const buffer = workspace.data();
#include "plugin.inc"
  CHECK(outcome.ok());
  ex.synchronize();
  check_values(result.read(), {3});
}

TEST_CASE("manual: a frame loop") {
  constexpr int h = 1, w = 1;
#include "frame_loop.inc"
  CHECK(frame(0, 0) == 6);
}

}  // namespace
}  // namespace test::manual

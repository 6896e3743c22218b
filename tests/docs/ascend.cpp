// Runs the manual's code and the reference's examples for Ascend.

#include "examples/printed.hpp"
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

namespace examples {
namespace {

TEST_CASE("example: ascend::executor") {
  //! [ascend::executor]
  ascend::executor ex;
  float data[] = {1, 2, 3};
  const auto x = copy_to(ex, make_view(data, {3}));
  const auto doubled = eval(ex, x * 2);
  CHECK(printed(copy_to_host(ex, doubled)) == "[2, 4, 6]");
  //! [ascend::executor]
}

TEST_CASE("example: ascend::executor_options") {
  //! [ascend::executor_options]
  const ascend::executor_options options = {.host_fallback = true};
  ascend::executor ex(options);
  float data[] = {1, 2, 3};
  const auto x = copy_to(ex, make_view(data, {3}));
  const auto totals = eval(ex, cumsum(x, 0));  // This one runs on the host.
  CHECK(printed(copy_to_host(ex, totals)) == "[1, 3, 6]");
  //! [ascend::executor_options]
}

TEST_CASE("example: ascend::space") {
  //! [ascend::space]
  ascend::executor ex;
  auto owner = empty<float>(ex, {4});
  float* const device_pointer = owner.data();  // or memory of your own

  const auto matrix = make_view<ascend::space>(device_pointer, {2, 2});
  assign(ex, matrix, 7);
  CHECK(printed(copy_to_host(ex, owner)) == "[7, 7, 7, 7]");
  //! [ascend::space]
}

}  // namespace
}  // namespace examples

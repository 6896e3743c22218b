// The detectors' steps allocate nothing once they have run. bench/peers holds them to PyTorch.

#include <doctest/doctest.h>

#include <strida/cpu.hpp>

#include "support/allocations.hpp"
#include "support/centerpoint.hpp"
#include "support/yolo_seg.hpp"

namespace {

template <class T = float, int Rank>
auto waves(strida::cpu::executor& ex, const strida::dims<Rank>& shape) {
  auto values = strida::empty<T>(ex, shape);
  for (std::int64_t i = 0; i < values.size(); ++i) values.data()[i] = static_cast<T>(i % 97) / 50;
  return values;
}

template <class Steps>
void check_warm(const Steps& steps) {
  const long cold = test::allocations;
  steps();
  const long warm = test::allocations;
  steps();
  const long after = test::allocations;
  CHECK(warm > cold);
  CHECK(after == warm);
}

TEST_CASE("examples: the steps around YOLO allocate nothing once warm") {
  using strida::dims;
  strida::cpu::executor ex({.threads = 2});
  example::yolo_seg steps(ex);
  const auto bgr = waves<std::uint8_t>(ex, dims<3>{700, 900, 3});
  const auto head = waves(ex, dims<2>{116, 8400});
  const auto shapes = waves(ex, dims<3>{32, 160, 160});
  auto input = strida::empty<float>(ex, {1, 3, 640, 640});
  auto found = strida::empty<float>(ex, {32, 6});
  auto masks = strida::empty<bool>(ex, {32, 640, 640});
  check_warm([&] {
    strida::assign(ex, input, decltype(steps)::letterbox(bgr.view()));
    steps.decode(ex, found.view(), masks.view(), head.view(), shapes.view());
  });
}

TEST_CASE("examples: the steps around CenterPoint allocate nothing once warm") {
  using strida::dims;
  strida::cpu::executor ex({.threads = 2});
  example::centerpoint steps(ex, 9000);
  const auto points = waves(ex, dims<2>{9000, 3}), features = waves(ex, dims<2>{16000, 4});
  const auto heat = waves(ex, dims<4>{1, 3, 128, 128});
  const auto boxes = waves(ex, dims<3>{8, 128, 128});
  auto decorated = strida::empty<float>(ex, {16000, 20, 8});
  auto canvas = strida::empty<float>(ex, {1, 4, 1, 512, 512});
  auto found = strida::empty<float>(ex, {83, 9});
  check_warm([&] {
    steps.decorate(ex, decorated.view(), points.view());
    steps.scatter(ex, canvas.view(), features.view());
    steps.decode(ex, found.view(), heat.view(), boxes.view());
  });
}

}  // namespace

// What the camera jobs cost. bench/peers/tensor_cases.py holds their values to the peers'.

#include "support/cameras.hpp"

#include <doctest/doctest.h>

#include <strida/cpu/executor.hpp>
#include <strida/cpu/interpolate.hpp>

TEST_CASE("cameras: an NV12 frame is letterboxed in three passes, whatever its size") {
  strida::cpu::executor ex;
  const auto planned = [&](std::int64_t height, std::int64_t width) {
    const auto luma = eval(ex, strida::full<std::uint8_t>({height, width}, 235));
    const auto chroma = eval(ex, strida::full<std::uint8_t>({height / 2, width / 2, 2}, 128));
    const auto square = example::letterboxed_nv12(luma, chroma, 8, 14.0F, 0.5F);
    const auto values = eval(ex, square);
    CHECK(values(0, 1, 1, 0) == 50);
    CHECK(values(0, 1, 2, 0) == doctest::Approx(120.5));
    return strida::explain(square);
  };
  CHECK(planned(20, 40).passes == 3);
  CHECK(planned(200, 400).workspace_bytes == planned(20, 40).workspace_bytes);
}

TEST_CASE("cameras: a cost volume trains in a few times the memory of its images") {
  strida::cpu::executor ex;
  const auto left = eval(ex, strida::full({8, 4, 64}, 1.0F));
  auto d_right = eval(ex, strida::full(left.shape(), 0.0F));
  const auto right = eval(ex, strida::full(left.shape(), 3.0F));
  const auto costs = example::cost_volume(left, strida::with_grad(right, d_right), 16);
  CHECK(strida::explain_backward(costs).workspace_bytes <= 3 * sizeof(float) * left.size());
  strida::backward(ex, sum(costs));
  CHECK(d_right(0, 0, 0) == 2);
  CHECK(d_right(0, 0, 63) == 0.125F);
}

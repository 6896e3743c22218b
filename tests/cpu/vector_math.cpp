#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <vector>

#include "support/checks.hpp"

namespace test {
namespace {

/// Floats spread over all bit patterns, with the special values.
std::vector<float> sweep() {
  std::vector<float> inputs{0.0F, -0.0F, 1, INFINITY, -INFINITY, NAN, 0x1p-149F, 0x1.fffffep127F};
  for (std::uint64_t bits = 0; bits >> 32U == 0; bits += 1021)
    inputs.push_back(std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
  return inputs;
}

double error_in_ulps(float got, double exact) {
  const auto nearest = static_cast<float>(exact);
  if (got == nearest || (std::isnan(got) && std::isnan(exact))) return 0;
  if (!std::isfinite(got) || !std::isfinite(exact)) return INFINITY;
  return std::abs(got - exact) / std::ldexp(1.0, std::max(std::ilogb(exact), -126) - 23);
}

template <class Make>
void check_ulps(const Make& make, double (*exact)(double), double limit) {
  const std::vector<float> inputs = sweep();
  for_each_executor([&](executor& ex) {
    const auto got = strida::eval(ex, make(strida::make_view(inputs.data(), {inputs.size()})));
    double worst = 0;
    for (std::size_t i = 0; i < inputs.size(); ++i)
      worst = std::max(worst, error_in_ulps(got(i), exact(inputs[i])));
    CHECK(worst <= limit);
  });
}

TEST_CASE("vector math: the errors that the docs state") {
  check_ulps([](auto x) { return strida::exp(x); }, [](double x) { return std::exp(x); }, 1.5);
  check_ulps([](auto x) { return strida::log(x); }, [](double x) { return std::log(x); }, 1.5);
  check_ulps([](auto x) { return strida::sqrt(x); }, [](double x) { return std::sqrt(x); }, 0.5);
  check_ulps([](auto x) { return strida::sigmoid(x); },
             [](double x) { return 1 / (1 + std::exp(-x)); }, 3);
}

TEST_CASE("vector math: the box coder's tangent and arctangent over all angles") {
  const std::vector<float> inputs = sweep();
  for_each_executor([&](executor& ex) {
    const auto zeros = strida::make_view(inputs.data(), {1, 5, inputs.size()}, {0, 0, 0});
    const auto angles = strida::make_view(inputs.data(), {1, 5, inputs.size()}, {0, 0, 1});
    const auto tangents = strida::eval(ex, strida::rotated_box_encode(zeros, angles));
    const auto degrees = strida::eval(ex, strida::rotated_box_decode(zeros, angles));
    double worst = 0;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const float radians = inputs[i] * static_cast<float>(M_PI / 180);
      worst = std::max(worst, error_in_ulps(tangents(0, 4, i), std::tan(double{radians})));
      worst = std::max(worst,
                       error_in_ulps(degrees(0, 4, i), std::atan(double{inputs[i]}) * 180 / M_PI));
    }
    CHECK(worst <= 4);
  });
}

}  // namespace
}  // namespace test

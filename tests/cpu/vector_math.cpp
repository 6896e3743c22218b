#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <vector>

#include "support/checks.hpp"

namespace test::vector_math_cases {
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
  if (std::isnan(got) && std::isnan(exact)) return 0;
  if (got == nearest) return std::signbit(got) == std::signbit(nearest) ? 0 : INFINITY;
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

TEST_CASE("vector math: the errors that the docs state" * large()) {
  check_ulps([](auto x) { return strida::exp(x); }, [](double x) { return std::exp(x); }, 1.5);
  check_ulps([](auto x) { return strida::log(x); }, [](double x) { return std::log(x); }, 1.5);
  check_ulps([](auto x) { return strida::sqrt(x); }, [](double x) { return std::sqrt(x); }, 0.5);
  check_ulps([](auto x) { return strida::sigmoid(x); },
             [](double x) { return 1 / (1 + std::exp(-x)); }, 3);
  check_ulps([](auto x) { return strida::sin(x); }, [](double x) { return std::sin(x); }, 2.5);
  check_ulps([](auto x) { return strida::cos(x); }, [](double x) { return std::cos(x); }, 2.5);
  check_ulps([](auto x) { return strida::tan(x); }, [](double x) { return std::tan(x); }, 4);
  check_ulps([](auto x) { return strida::asin(x); }, [](double x) { return std::asin(x); }, 4);
  check_ulps([](auto x) { return strida::acos(x); }, [](double x) { return std::acos(x); }, 4);
  check_ulps([](auto x) { return strida::atan(x); }, [](double x) { return std::atan(x); }, 2);
  check_ulps([](auto x) { return strida::tanh(x); }, [](double x) { return std::tanh(x); }, 2);
}

TEST_CASE("vector math: the other logarithms, the hyperbolic functions and erf" * large()) {
  check_ulps([](auto x) { return strida::expm1(x); }, std::expm1, 2);
  check_ulps([](auto x) { return strida::log1p(x); }, std::log1p, 3);
  check_ulps([](auto x) { return strida::log2(x); }, std::log2, 0.51);
  check_ulps([](auto x) { return strida::log10(x); }, std::log10, 0.51);
  check_ulps([](auto x) { return strida::sinh(x); }, std::sinh, 3);
  check_ulps([](auto x) { return strida::cosh(x); }, std::cosh, 3);
  check_ulps([](auto x) { return strida::asinh(x); }, std::asinh, 4);
  check_ulps([](auto x) { return strida::acosh(x); }, std::acosh, 4);
  check_ulps([](auto x) { return strida::atanh(x); }, std::atanh, 3);
  check_ulps([](auto x) { return strida::erf(x); }, std::erf, 1.5);
}

TEST_CASE("vector math: functions of two arguments" * large()) {
  std::vector<float> xs{0.0F,
                        -0.0F,
                        1,
                        -1,
                        2,
                        -2,
                        3,
                        -3,
                        0.5,
                        -0.5,
                        INFINITY,
                        -INFINITY,
                        NAN,
                        0x1p24F,
                        0x1.000002p0F,
                        0x1.fffffep-1F};
  const std::vector<float> all = sweep();
  for (std::size_t i = 0; i < all.size(); i += 5003) xs.push_back(all[i]);
  random rng(1);
  for (int i = 0; i < 400; ++i) xs.push_back(static_cast<float>(rng.uniform(0.5, 2)));
  for (int i = 0; i < 400; ++i) xs.push_back(static_cast<float>(rng.uniform(-250, 250)));
  const auto across = strida::make_view(xs.data(), {xs.size()});
  const auto down = strida::unsqueeze(across, 1);
  for_each_executor([&](executor& ex) {
    const auto powers = strida::eval(ex, strida::pow(down, across));
    const auto angles = strida::eval(ex, strida::atan2(down, across));
    const auto lengths = strida::eval(ex, strida::hypot(down, across));
    double worst_length = 0;
    double worst_power = 0;
    double worst_angle = 0;
    for (std::size_t i = 0; i < xs.size(); ++i) {
      for (std::size_t j = 0; j < xs.size(); ++j) {
        worst_power =
            std::max(worst_power, error_in_ulps(powers(i, j), std::pow(double{xs[i]}, xs[j])));
        worst_length =
            std::max(worst_length, error_in_ulps(lengths(i, j), std::hypot(double{xs[i]}, xs[j])));
        worst_angle =
            std::max(worst_angle, error_in_ulps(angles(i, j), std::atan2(double{xs[i]}, xs[j])));
      }
    }
    CHECK(worst_power <= 2);
    CHECK(worst_angle <= 3);
    CHECK(worst_length <= 1.5);
  });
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
      const float radians = inputs[i] * static_cast<float>(std::numbers::pi / 180);
      worst = std::max(worst, error_in_ulps(tangents(0, 4, i), std::tan(double{radians})));
      // Decoding adds the anchor's tangent, which turns -0 into 0.
      const float input = inputs[i] + 0.0F;
      worst = std::max(worst, error_in_ulps(degrees(0, 4, i),
                                            std::atan(double{input}) * 180 / std::numbers::pi));
    }
    CHECK(worst <= 4);
  });
}

}  // namespace
}  // namespace test::vector_math_cases

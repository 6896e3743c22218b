#pragma once

#include <doctest/doctest.h>

#include <cmath>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <type_traits>

#include "placed.hpp"

#define STRIDA_FLOATING_TYPES float, double, strida::half, strida::bfloat16
TYPE_TO_STRING(strida::half);
TYPE_TO_STRING(strida::bfloat16);

namespace test {

/// Tags a case that the slow runs leave out: TEST_CASE("..." * large()).
inline doctest::test_suite large() { return {"large"}; }

struct tolerance {
  double absolute = 0;
  double relative = 0;
};

/// The arithmetic's error on terms of about `magnitude`, plus one rounding to a 16-bit T.
template <class T>
tolerance tolerance_for(double magnitude) {
  if (std::is_same_v<T, double>) return {1e-13 * magnitude, 1e-13};
  const double rounding = std::is_same_v<T, strida::half>       ? 0x1p-11
                          : std::is_same_v<T, strida::bfloat16> ? 0x1p-8
                                                                : 0;
  return {2e-6 * magnitude, 2e-6 + rounding};
}

inline void check_close(const array& got, const array& expected, tolerance allowed = {}) {
  REQUIRE(got.shape == expected.shape);
  REQUIRE(got.values.size() == expected.values.size());
  for (std::size_t i = 0; i < got.values.size(); ++i) {
    const double a = got.values[i];
    const double b = expected.values[i];
    const bool close =
        std::isfinite(b) && std::abs(a - b) <= allowed.absolute + allowed.relative * std::abs(b);
    if (!(close || a == b || (std::isnan(a) && std::isnan(b)))) {
      FAIL("element ", i, " of ", got.values.size(), " is ", a, ", not ", b, "; the error is ",
           a - b);
    }
  }
}

inline void check_values(const array& got, std::vector<double> expected, tolerance allowed = {}) {
  check_close(got, array(got.shape, std::move(expected)), allowed);
}

/// `call` must throw a strida::error whose message holds each of `parts`.
inline void check_error(const std::function<void()>& call,
                        std::initializer_list<const char*> parts) {
  try {
    call();
  } catch (const strida::error& error) {
    const std::string message = error.what();
    for (const std::string part : parts)
      CHECK_MESSAGE(message.find(part) != std::string::npos, message, " lacks ", part);
    return;
  }
  FAIL("nothing was thrown; expected ", std::string(*parts.begin()));
}

/// Central differences of `loss` in every element of `x`.
inline array finite_differences(const std::function<double(const array&)>& loss, array x) {
  constexpr double step = 1e-6;
  array estimate(x.shape);
  for (std::size_t i = 0; i < x.values.size(); ++i) {
    const double centre = x.values[i];
    x.values[i] = centre + step;
    const double above = loss(x);
    x.values[i] = centre - step;
    estimate.values[i] = (above - loss(x)) / (2 * step);
    x.values[i] = centre;
  }
  return estimate;
}

inline void check_finite_differences(const std::function<double(const array&)>& loss,
                                     const array& x, const array& gradient) {
  check_close(gradient, finite_differences(loss, x), {1e-6, 1e-6});
}

inline double largest(const array& x) {
  double size = 0;
  for (const double value : x.values) size = std::max(size, std::abs(value));
  return size;
}

/// <A x, y> = <x, transpose(A) y>, for an A that is linear, or linear near x.
inline void check_adjoint(const array& x, const array& out, const array& d_out, const array& d_x) {
  CHECK(reference::dot(out, d_out) == doctest::Approx(reference::dot(x, d_x)).epsilon(1e-11));
}

/// `run` must give the same bits however the work is divided.
inline void check_deterministic(const std::function<std::vector<array>(executor&)>& run) {
  std::optional<std::vector<array>> first;
  for_each_division_of_work([&](executor& ex) {
    const std::vector<array> results = run(ex);
    for (std::size_t i = 0; first && i < results.size(); ++i) check_close(results[i], (*first)[i]);
    if (!first) first = results;
  });
}

/// Chooses the layout of each array of a case.
using arrangement = std::function<layout(const std::vector<index>&)>;

inline arrangement any_layouts(random& rng) {
  return [&rng](const std::vector<index>& shape) { return layout::any(shape, rng); };
}

/// Runs forward and backward through make(input), an operator with one differentiable input.
template <class T, int Rank, int OutRank = Rank, class Make>
reference::unary_result run_unary(executor& ex, const array& input, const array& d_out,
                                  const arrangement& arrange, const Make& make) {
  const placed<T, Rank> x(ex, input, arrange(input.shape));
  const placed<T, Rank> dx(ex, blank(input.shape), arrange(input.shape));
  const placed<T, OutRank> y(ex, blank(d_out.shape), arrange(d_out.shape));
  const placed<T, OutRank> dy(ex, d_out, arrange(d_out.shape));
  const auto expression = make(strida::with_grad(x.view, dx.view));
  strida::assign(ex, y.view, expression);
  strida::backward(ex, expression, dy.view);
  return {y.read(), dx.read()};
}

}  // namespace test

#pragma once

#include <cmath>

namespace reference {

/// A number with its derivative, so that a formula written once also gives its gradient.
struct dual {
  double value = 0;
  double slope = 0;

  dual(double number = 0, double derivative = 0) : value(number), slope(derivative) {}

  friend dual operator+(dual a, dual b) { return {a.value + b.value, a.slope + b.slope}; }
  friend dual operator-(dual a, dual b) { return {a.value - b.value, a.slope - b.slope}; }
  friend dual operator*(dual a, dual b) {
    return {a.value * b.value, a.slope * b.value + a.value * b.slope};
  }
  friend dual operator/(dual a, dual b) {
    return {a.value / b.value, (a.slope - a.value / b.value * b.slope) / b.value};
  }
  friend dual exp(dual x) { return {std::exp(x.value), std::exp(x.value) * x.slope}; }
  friend dual log(dual x) { return {std::log(x.value), x.slope / x.value}; }
  friend dual tan(dual x) { return {std::tan(x.value), x.slope / std::pow(std::cos(x.value), 2)}; }
  friend dual atan(dual x) { return {std::atan(x.value), x.slope / (1 + x.value * x.value)}; }

  /// Ties share the slope, and NaN wins.
  friend dual minimum(dual a, dual b) {
    if (a.value == b.value) return {a.value, (a.slope + b.slope) / 2};
    return a.value < b.value ? a : b.value < a.value ? b : a + b;
  }
  friend dual maximum(dual a, dual b) { return 0 - minimum(0 - a, 0 - b); }
};

}  // namespace reference

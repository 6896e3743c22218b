#pragma once

// Lengths that depend on the data, as the most that they can be.

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <limits>

#include "runtime/arguments.hpp"

namespace strida::runtime::c {

/// A symbol's index is its upper bound, so `number()` bounds every length, known or not.
class upper_bounds final : public algebra {
 public:
  static constexpr std::int64_t none = std::numeric_limits<std::int64_t>::max();

  length unknown() override { return {*this, none}; }

  length unknown_up_to(std::initializer_list<length> factors) override {
    std::int64_t most = 1;
    for (const length factor : factors) {
      if (__builtin_mul_overflow(most, std::max<std::int64_t>(factor.number(), 0), &most))
        most = none;
    }
    return {*this, most};
  }

  length combine(operation kind, length a, length b) override {
    std::int64_t sum = 0;
    if (kind != operation::add || __builtin_add_overflow(a.number(), b.number(), &sum))
      return unknown();
    return {*this, sum};
  }
};

/// The axis whose length depends on the data, or -1. No result has two.
inline int varying_axis(const lengths& shape) {
  const length* const found = std::ranges::find(shape, false, &length::known);
  return found == shape.end() ? -1 : static_cast<int>(found - shape.begin());
}

}  // namespace strida::runtime::c

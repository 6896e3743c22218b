#pragma once

// Exact reductions of int64_t by group, for every backend. A fold has a `total` that += combines,
// term(value, slot, lists) and finish(total, size, lists).

#include <cstdint>
#include <strida/core/element.hpp>

namespace strida::detail {

/// A sum wraps around. A mean is exact whatever the sum, and is rounded towards zero.
struct integer_sum_fold {
  /// high * 2^32 + low. Neither overflows for fewer than 2^31 terms.
  struct total {
    int64_t high = 0;
    std::uint64_t low = 0;

    STRIDA_HOST_DEVICE void operator+=(const total& later) {
      high += later.high;
      low += later.low;
    }
  };
  using result = int64_t;
  int averages;

  template <class Lists>
  STRIDA_HOST_DEVICE total term(int64_t value, int64_t, const Lists&) const {
    return {value >> 32, static_cast<std::uint32_t>(value)};
  }

  template <class Lists>
  STRIDA_HOST_DEVICE int64_t finish(total sum, int64_t size, const Lists&) const {
    if (averages == 0 || size < 2) return joined(sum.high, sum.low);
    const int64_t high = sum.high / size - (sum.high % size < 0 ? 1 : 0);
    const std::uint64_t rest =
        (static_cast<std::uint64_t>(sum.high - high * size) << 32U) + sum.low;
    const int64_t floored = joined(high, rest / size);
    return floored < 0 && rest % size != 0 ? floored + 1 : floored;
  }

  STRIDA_HOST_DEVICE static int64_t joined(int64_t high, std::uint64_t low) {
    return static_cast<int64_t>((static_cast<std::uint64_t>(high) << 32U) + low);
  }
};

/// Gives the value as int64_t, or its row as int32_t.
template <class Result>
struct integer_extreme_fold {
  struct total {
    int64_t value = 0;
    int64_t row = -1;

    STRIDA_HOST_DEVICE void operator+=(const total& later) {
      if (later.row >= 0 && (row < 0 || later.value > value)) *this = later;
    }
  };
  using result = Result;
  int sign;

  /// The complement reverses the order, and unlike negation cannot overflow.
  STRIDA_HOST_DEVICE int64_t oriented(int64_t value) const { return sign > 0 ? value : ~value; }

  template <class Lists>
  STRIDA_HOST_DEVICE total term(int64_t value, int64_t slot, const Lists& lists) const {
    return {oriented(value), lists.members[slot]};
  }

  template <class Lists>
  STRIDA_HOST_DEVICE Result finish(total best, int64_t, const Lists& lists) const {
    if constexpr (std::same_as<Result, int64_t>) {
      return best.row >= 0 ? oriented(best.value) : 0;
    } else {
      return static_cast<Result>(best.row >= 0 ? best.row : lists.slots);
    }
  }
};

}  // namespace strida::detail

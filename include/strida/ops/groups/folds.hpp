#pragma once

// What a backend's `segment_reduce` can make of one channel of a list's rows. A fold has
//   total                     its state, which starts as `{}` and which += combines in order
//   term(value, slot, row)    the state of one member
//   value(total, size)        the result
//   position(total, rows)     if it `has_position`: the row that gave the result, or else `rows`

#include <cstdint>
#include <strida/core/element.hpp>

namespace strida {

/// Which of several equal maxima get the gradient.
enum class ties {
  all,    ///< each gets it in full, as in Paddle and spconv
  first,  ///< the first by coordinate, as in dense pooling
};

namespace detail {

template <class Real, class Total = double>
struct floating_sum_fold {
  using total = Total;
  static constexpr bool has_position = false;
  bool averages = false;
  const Real* weights = nullptr;  // by slot

  STRIDA_HOST_DEVICE total term(Real value, int64_t slot, int32_t) const {
    return weights != nullptr ? value * weights[slot] : value;
  }

  STRIDA_HOST_DEVICE Real value(total sum, int32_t size) const {
    return static_cast<Real>(averages && size > 1 ? sum / static_cast<total>(size) : sum);
  }
};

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
  static constexpr bool has_position = false;
  bool averages = false;

  STRIDA_HOST_DEVICE static total term(int64_t value, int64_t, int32_t) {
    return {value >> 32, static_cast<std::uint32_t>(value)};
  }

  STRIDA_HOST_DEVICE int64_t value(total sum, int64_t size) const {
    if (!averages || size < 2) return joined(sum.high, sum.low);
    const int64_t high = sum.high / size - (sum.high % size < 0 ? 1 : 0);
    const std::uint64_t rest =
        (static_cast<std::uint64_t>(sum.high - high * size) << 32U) + sum.low;
    const int64_t floored = joined(high, rest / to_unsigned(size));
    return floored < 0 && rest % to_unsigned(size) != 0 ? floored + 1 : floored;
  }

  STRIDA_HOST_DEVICE static int64_t joined(int64_t high, std::uint64_t low) {
    return static_cast<int64_t>((static_cast<std::uint64_t>(high) << 32U) + low);
  }
};

template <class T, class Total = double>
using sum_fold = std::conditional_t<floating<T>, floating_sum_fold<T, Total>, integer_sum_fold>;

enum class nans {
  skip,       ///< NaN never wins, and neither does the worst infinity
  propagate,  ///< the first NaN wins
};

/// The greatest value, or the least, or 0 if no row wins. Under `ties::first` it comes with its
/// row. Under `ties::all` none is kept, since the winners are the rows that equal the value.
template <class T, nans Nans, ties Ties>
struct extreme_fold {
  static constexpr bool has_position = Ties == ties::first;
  static constexpr bool skips = floating<T> && Nans == nans::skip;
  static constexpr T worst = floating<T> ? -infinity<T> : lowest<T>;

  struct total {
    T value = worst;
    int32_t row = -1;

    STRIDA_HOST_DEVICE void operator+=(const total& later) {
      bool wins = later.value > value;
      if constexpr (!skips && floating<T>)
        wins = wins || (later.value != later.value && value == value);
      if constexpr (!skips && has_position) wins = wins || row < 0;
      row = wins ? later.row : row;
      value = wins ? later.value : value;
    }
  };
  bool least = false;          ///< only with nans::skip, which spares the others its cost
  bool floor_at_zero = false;  ///< a 0 that is in no row takes part, and loses ties

  STRIDA_HOST_DEVICE total term(T value, int64_t, int32_t row) const {
    return {oriented(value), row};
  }

  STRIDA_HOST_DEVICE T value(total best, int32_t size) const {
    const bool found = skips ? best.row >= 0 : size > 0;
    return found && !(floor_at_zero && best.value <= 0) ? oriented(best.value) : 0;
  }

  STRIDA_HOST_DEVICE int32_t position(total best, int64_t rows) const {
    const bool found = best.row >= 0 && !(floor_at_zero && best.value < 0);
    return found ? best.row : static_cast<int32_t>(rows);
  }

  STRIDA_HOST_DEVICE bool reverses() const { return Nans == nans::skip && least; }

  /// The complement reverses the order of integers, and unlike negation cannot overflow.
  STRIDA_HOST_DEVICE T oriented(T value) const {
    if constexpr (floating<T>) {
      return reverses() ? -value : value;
    } else {
      return reverses() ? ~value : value;
    }
  }
};

}  // namespace detail
}  // namespace strida

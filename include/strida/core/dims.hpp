#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <strida/core/config.hpp>
#include <strida/core/error.hpp>
#include <string>
#include <string_view>
#include <type_traits>

namespace strida {

/// The most axes that an array or an expression may have.
inline constexpr int max_rank = 8;

namespace detail {

using std::int64_t;

/// Converts from any integer, so that a braced list may mix integer types and still give its rank.
struct any_integer {
  template <std::integral Integer>
  STRIDA_HOST_DEVICE constexpr any_integer(Integer number) : value(static_cast<int64_t>(number)) {}
  int64_t value;
};

}  // namespace detail

/// One 64-bit integer for each axis: a shape, strides or a position. By default all are 0.
template <int Rank>
class dims {
  static_assert(Rank >= 0 && Rank <= max_rank, "strida: the rank must be between 0 and 8");

 public:
  constexpr dims() = default;

  /// Takes one integer of any type for each axis.
  template <std::integral... Integers>
    requires(sizeof...(Integers) == Rank && Rank > 0)
  STRIDA_HOST_DEVICE constexpr dims(Integers... values)
      : values_{static_cast<std::int64_t>(values)...} {}

  /// The number of an axis, which is not checked.
  STRIDA_HOST_DEVICE constexpr std::int64_t& operator[](int axis) { return values_[axis]; }
  STRIDA_HOST_DEVICE constexpr std::int64_t operator[](int axis) const { return values_[axis]; }

  /// The `Rank` numbers, in a row.
  std::int64_t* data() { return values_; }
  const std::int64_t* data() const { return values_; }

  /// Whether all the numbers are equal.
  STRIDA_HOST_DEVICE friend constexpr bool operator==(const dims& a, const dims& b) {
    for (int axis = 0; axis < Rank; ++axis) {
      if (a[axis] != b[axis]) return false;
    }
    return true;
  }

  operator detail::text_part() const { return {values_, Rank}; }
  /// The numbers as text, such as "(2, 3)".
  friend std::string to_string(const dims& values) { return detail::join(values); }

 private:
  std::int64_t values_[Rank > 0 ? Rank : 1]{};
};

namespace detail {

template <int Rank>
constexpr dims<Rank> to_dims(const any_integer (&list)[Rank]) {
  dims<Rank> values;
  for (int axis = 0; axis < Rank; ++axis) values[axis] = list[axis].value;
  return values;
}

/// Counts and indices are signed here. This marks where one passes to code that wants it unsigned.
template <std::integral Integer>
STRIDA_HOST_DEVICE STRIDA_INLINE constexpr auto to_unsigned(Integer number) {
  return static_cast<std::make_unsigned_t<Integer>>(number);
}

template <class T>
STRIDA_INLINE constexpr std::size_t bytes_of(int64_t count) {
  return static_cast<std::size_t>(count) * sizeof(T);
}

STRIDA_HOST_DEVICE constexpr int64_t ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }
STRIDA_HOST_DEVICE constexpr int64_t round_up(int64_t a, int64_t b) { return ceil_div(a, b) * b; }

/// The size of the fewest equal parts, of at most `most`, that cover `count`.
inline int64_t even_part(int64_t count, int64_t most) {
  return ceil_div(count, ceil_div(count, most));
}

template <int Rank>
STRIDA_HOST_DEVICE constexpr int64_t product(const dims<Rank>& shape) {
  int64_t count = 1;
  for (int axis = 0; axis < Rank; ++axis) count *= shape[axis];
  return count;
}

template <int Rank>
STRIDA_HOST_DEVICE constexpr int64_t dot(const dims<Rank>& position, const dims<Rank>& strides) {
  int64_t offset = 0;
  STRIDA_UNROLL
  for (int axis = 0; axis < Rank; ++axis) offset += position[axis] * strides[axis];
  return offset;
}

/// The first `Count` axes.
template <int Count, int Rank>
constexpr dims<Count> leading(const dims<Rank>& all) {
  dims<Count> first;
  for (int axis = 0; axis < Count; ++axis) first[axis] = all[axis];
  return first;
}

/// The position of element number `index` in row-major order.
template <int Rank>
STRIDA_HOST_DEVICE constexpr dims<Rank> unravel(int64_t index, const dims<Rank>& shape) {
  dims<Rank> position;
  for (int axis = Rank - 1; axis >= 0; --axis) {
    position[axis] = index % shape[axis];
    index /= shape[axis];
  }
  return position;
}

template <int Rank>
STRIDA_HOST_DEVICE constexpr dims<Rank> row_major(const dims<Rank>& shape) {
  dims<Rank> strides;
  int64_t step = 1;
  for (int axis = Rank - 1; axis >= 0; --axis) {
    strides[axis] = step;
    step *= shape[axis] > 0 ? shape[axis] : 1;
  }
  return strides;
}

/// Keeps every count and offset, in bytes too, clear of 64-bit overflow.
inline constexpr int64_t max_elements = int64_t{1} << 56;

template <int Rank>
[[noreturn, gnu::cold, gnu::noinline]] void fail_shape(std::string_view operation,
                                                       std::string_view argument,
                                                       const dims<Rank>& shape, int64_t limit) {
  for (int axis = 0; axis < Rank; ++axis) {
    if (shape[axis] < 0) fail(operation, argument, "no negative extent", shape);
  }
  fail(operation, argument, join("at most ", limit, " elements"), shape);
}

/// Refuses negative extents, and non-zero extents whose product passes `limit`.
template <int Rank>
STRIDA_INLINE void check_shape(std::string_view operation, std::string_view argument,
                               const dims<Rank>& shape, int64_t limit = max_elements) {
  int64_t count = 1;
  for (int axis = 0; axis < Rank; ++axis) {
    if (shape[axis] == 0) continue;
    if (shape[axis] < 0 || __builtin_mul_overflow(count, shape[axis], &count) || count > limit)
      fail_shape(operation, argument, shape, limit);
  }
}

/// The axis counted from 0. A negative one counts from the end.
[[nodiscard]] inline int checked_axis(const char* operation, int axis, int rank) {
  if (axis < -rank || axis >= rank) fail(operation, "axis", join(-rank, " <= axis < ", rank), axis);
  return axis < 0 ? axis + rank : axis;
}

/// Whether NumPy's rule stretches `from` to exactly `to`.
template <int FromRank, int ToRank>
constexpr bool broadcasts_to(const dims<FromRank>& from, const dims<ToRank>& to) {
  if (FromRank > ToRank) return false;
  for (int axis = 0; axis < FromRank; ++axis) {
    if (from[axis] != 1 && from[axis] != to[axis + ToRank - FromRank]) return false;
  }
  return true;
}

template <int RankA, int RankB>
constexpr bool same_shape(const dims<RankA>& a, const dims<RankB>& b) {
  if constexpr (RankA == RankB) {
    return a == b;
  } else {
    return false;
  }
}

}  // namespace detail
}  // namespace strida

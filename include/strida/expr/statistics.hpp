#pragma once

// What is made of reductions. Each takes its axes, and `keepdims`, as `sum` does.

#include <strida/expr/elementary.hpp>
#include <strida/expr/reductions.hpp>
#include <strida/expr/sharing.hpp>
#include <utility>

namespace strida {

/// As the last argument of `var` or `stddev`, makes it divide by n - value, as in NumPy.
struct ddof {
  double value = 0;  ///< 1 gives the unbiased estimate
};

namespace detail {

template <class T>
concept variance_option = reduction_option<T> || std::same_as<T, ddof>;

template <class X>
auto as_condition(X&& x) {
  if constexpr (condition<X>) {
    return to_node(std::forward<X>(x));
  } else {
    return std::forward<X>(x) != 0;
  }
}

template <class X>
auto as_floating(X&& x) {
  if constexpr (floating<value_t<X>>) {
    return to_node(std::forward<X>(x));
  } else {
    return strida::cast<float>(std::forward<X>(x));
  }
}

template <class X>
auto root_of(const X& squares) {
  return make_floating(fn::root{}, squares);
}

/// The mean, corrected by the mean of what it leaves. Equal values would otherwise deviate by a
/// rounding error, which the gradient of `stddev` divides by itself. Those that are added in a
/// wider type need no correction.
template <class X>
auto centre_of(const X& x, const auto&... options) {
  const auto rough = mean(x, options...);
  if constexpr (std::same_as<value_t<X>, double> || !adds_in_double<typename X::space>) {
    return rough + mean(x - rough, options...);
  } else {
    return rough;
  }
}

/// From the deviations, which do not cancel as the mean square would. They add up to 0, so the mean
/// has no part in the gradient.
template <class X, class Sum>
auto variance_about(const X& x, const auto& centre, const Sum& add_up, ddof less) {
  const auto total = add_up(strida::square(x - strida::detach(centre)));
  const auto count = static_cast<double>(product(x.shape())) /
                     static_cast<double>(std::max<int64_t>(product(total.shape()), 1));
  return total / (count > less.value ? count - less.value : std::nan(""));
}

template <class X>
auto variance(const X& x, ddof less = {}) {
  return variance_about(
      x, centre_of(x), [](const auto& squares) { return sum(squares); }, less);
}

template <class X, class Axes>
  requires(!std::same_as<Axes, ddof>)
auto variance(const X& x, const Axes& axes, ddof less = {}) {
  return variance_about(
      x, centre_of(x, axes, keepdims), [&](const auto& squares) { return sum(squares, axes); },
      less);
}

template <class X, class Axes>
auto variance(const X& x, const Axes& axes, keepdims_t, ddof less = {}) {
  return variance_about(
      x, centre_of(x, axes, keepdims),
      [&](const auto& squares) { return sum(squares, axes, keepdims); }, less);
}

}  // namespace detail

/// Whether some element is not zero. It is false if there are none.
template <detail::expression X, detail::reduction_option... Options>
auto any(X&& x, Options... options) {
  return detail::reduction_of<detail::reduction::any>::over(
             detail::as_condition(std::forward<X>(x)), options...) > 0;
}
/// The same along several axes.
template <detail::expression X, int Count, class... Options>
auto any(X&& x, const int (&axes)[Count], Options... options) {
  return detail::reduction_of<detail::reduction::any>::over(
             detail::as_condition(std::forward<X>(x)), axes, options...) > 0;
}

/// Whether no element is zero. It is true if there are none.
template <detail::expression X, detail::reduction_option... Options>
auto all(X&& x, Options... options) {
  return detail::reduction_of<detail::reduction::all>::over(
             detail::as_condition(std::forward<X>(x)), options...) > 0;
}
/// The same along several axes.
template <detail::expression X, int Count, class... Options>
auto all(X&& x, const int (&axes)[Count], Options... options) {
  return detail::reduction_of<detail::reduction::all>::over(
             detail::as_condition(std::forward<X>(x)), axes, options...) > 0;
}

/// How many elements are not zero, as an int64_t.
template <detail::expression X, detail::reduction_option... Options>
auto count_nonzero(X&& x, Options... options) {
  return sum(detail::as_condition(std::forward<X>(x)), options...);
}
/// The same along several axes.
template <detail::expression X, int Count, class... Options>
auto count_nonzero(X&& x, const int (&axes)[Count], Options... options) {
  return sum(detail::as_condition(std::forward<X>(x)), axes, options...);
}

/// The mean square deviation from the mean. It divides by n, unless a `ddof` comes last, and is NaN
/// where that leaves nothing to divide by.
template <detail::expression X, detail::variance_option... Options>
auto var(X&& x, Options... options) {
  return detail::variance(detail::as_floating(std::forward<X>(x)), options...);
}
/// The same along several axes.
template <detail::expression X, int Count, class... Options>
auto var(X&& x, const int (&axes)[Count], Options... options) {
  return detail::variance(detail::as_floating(std::forward<X>(x)), axes, options...);
}

/// The square root of `var`, which NumPy calls `std`. Its derivative at 0 is 0.
template <detail::expression X, detail::variance_option... Options>
auto stddev(X&& x, Options... options) {
  return detail::root_of(var(std::forward<X>(x), options...));
}
/// The same along several axes.
template <detail::expression X, int Count, class... Options>
auto stddev(X&& x, const int (&axes)[Count], Options... options) {
  return detail::root_of(var(std::forward<X>(x), axes, options...));
}

/// The Euclidean length. Its derivative at 0 is 0.
template <detail::expression X, detail::reduction_option... Options>
auto vector_norm(X&& x, Options... options) {
  return detail::root_of(sum(square(detail::as_floating(std::forward<X>(x))), options...));
}
/// The same along several axes.
template <detail::expression X, int Count, class... Options>
auto vector_norm(X&& x, const int (&axes)[Count], Options... options) {
  return detail::root_of(sum(square(detail::as_floating(std::forward<X>(x))), axes, options...));
}

}  // namespace strida

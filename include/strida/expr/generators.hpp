#pragma once

// Expressions that read no memory.

#include <cmath>
#include <strida/core/checks.hpp>
#include <strida/expr/operator.hpp>
#include <strida/expr/pointwise.hpp>
#include <strida/expr/views.hpp>

namespace strida {
namespace detail {

/// Evenly spaced numbers. As an operand it is a table in workspace, which broadcasts like an array.
template <class T>
struct ramp_op : operator_base<schedule::generic> {
  using real = compute_t<T>;
  using wide = std::conditional_t<floating<T>, double, int64_t>;
  static constexpr const char* name = "ramp";
  static constexpr int claim_to_loop = 1;

  wide first;
  wide step;
  wide last;
  int64_t count;

  /// Each half counts from its own end, so both ends are exact, and the ramp is symmetric.
  STRIDA_HOST_DEVICE real forward(const dims<1>& at) const {
    const bool lower = 2 * at[0] < count;
    const auto steps = static_cast<wide>(lower ? at[0] : at[0] - (count - 1));
    return convert<real>((lower ? first : last) + steps * step);
  }
};

template <class T, class Wide = typename ramp_op<T>::wide>
auto make_ramp(Wide first, Wide step, Wide last, int64_t count) {
  return make_typed_operation<T, compute_t<T>>(ramp_op<T>{{}, first, step, last, count},
                                               dims<1>{count});
}

}  // namespace detail

/// An expression of `shape` whose elements are all `value`, as a T. It takes no memory.
template <detail::element T = float, int Rank, detail::number Number>
auto full(const dims<Rank>& shape, Number value) {
  detail::check_shape("full", "shape", shape);
  return detail::stretch_to(
      detail::make_typed_pointwise<T>(detail::fn::cast{}, detail::to_node(value)), shape);
}

/// The same for a shape in braces.
template <detail::element T = float, int Rank, detail::number Number>
auto full(const detail::any_integer (&shape)[Rank], Number value) {
  return full<T>(detail::to_dims(shape), value);
}

/// start, start + step, ... up to but without `stop`. T defaults to int64_t if all three are whole
/// types, and to float if not.
template <class T = void, detail::number Start, detail::number Stop, detail::number Step = int>
auto arange(Start start, Stop stop, Step step = 1) {
  constexpr bool whole = std::integral<Start> && std::integral<Stop> && std::integral<Step>;
  using type =
      std::conditional_t<std::is_void_v<T>, std::conditional_t<whole, std::int64_t, float>, T>;
  static_assert(whole || detail::floating<type>, "strida::arange: integers need whole arguments");
  using wide = std::conditional_t<whole, std::int64_t, double>;
  const wide limit = whole ? wide(std::int64_t{1} << 61) : detail::highest<wide>;
  for (const wide value : {wide(start), wide(stop), wide(step)}) {
    if (!detail::is_finite(static_cast<double>(value)) || value > limit || value < -limit)
      detail::fail("arange", "arguments", whole ? "at most 2^61 in size" : "finite numbers", value);
  }
  const wide first = start, stride = step, span = wide(stop) - first;
  if (stride == 0) detail::fail("arange", "step", "a number other than 0", stride);
  wide steps = 0;
  if constexpr (whole) {
    steps = (span + stride + (stride > 0 ? -1 : 1)) / stride;
  } else {
    steps = std::ceil(span / stride);
  }
  if (steps > wide(detail::max_elements))
    detail::fail("arange", "result", "at most 2^56 elements", steps);
  const auto count = static_cast<std::int64_t>(steps > 0 ? steps : 0);
  using ramp = typename detail::ramp_op<type>::wide;
  return detail::make_ramp<type, ramp>(ramp(first), ramp(stride),
                                       ramp(first + wide(count - 1) * stride), count);
}

/// The numbers 0, 1, ... up to but without `stop`.
template <class T = void, detail::number Stop>
auto arange(Stop stop) {
  return arange<T>(0, stop);
}

/// `count` evenly spaced numbers, from `start` to `stop` inclusive.
template <detail::floating T = float>
auto linspace(double start, double stop, std::int64_t count) {
  if (count < 0) detail::fail("linspace", "count", "at least 0", count);
  const double step = count > 1 ? (stop - start) / static_cast<double>(count - 1) : 0;
  return detail::make_ramp<T>(start, step, stop, count);
}

}  // namespace strida

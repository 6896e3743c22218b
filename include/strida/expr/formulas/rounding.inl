// Rounding, and division with a remainder.

template <one_of<fn::floor, fn::ceil, fn::round, fn::trunc> Function, class R>
STRIDA_FORMULA R compute(Function, R x) {
  if constexpr (!floating<lane_t<R>>) {
    return x;
  } else if constexpr (std::is_same_v<Function, fn::round>) {
    return rint(x);
  } else if constexpr (std::is_same_v<Function, fn::trunc>) {
    return copysign(floor(abs(x)), x);
  } else {
    return std::is_same_v<Function, fn::floor> ? floor(x) : -floor(-x);
  }
}

template <class R>
STRIDA_FORMULA R compute(fn::sign, R x) {
  return x > R{} ? splat<R>(1) : (x == x ? (x == R{} ? R{} : splat<R>(-1)) : x);
}

template <one_of<fn::floor, fn::ceil, fn::round, fn::trunc, fn::sign, fn::floor_divide> Function,
          std::size_t By, class R, class... Args>
STRIDA_FORMULA R compute(fn::partial<Function, By>, R, Args...) {
  return R{};
}

/// 1 where a remainder that has the sign of the dividend lacks that of the divisor `b`.
template <class R>
STRIDA_FORMULA R overshoot(R rest, R b) {
  return (b < R{} ? -rest : rest) < R{} ? splat<R>(1) : R{};
}

template <class R>
STRIDA_FORMULA R compute(fn::floor_divide, R a, R b) {
  const R one = splat<R>(1);
  if constexpr (floating<lane_t<R>>) {
    // The floor of the rounded quotient would be 10 for 1 / 0.1, which is just below that.
    const R rest = fmod(a, b);
    return b == R{} ? a / b : copysign(rint((a - rest) / b) - overshoot(rest, b), a / b);
  } else if constexpr (wide_unsigned<lane_t<R>>) {
    return b == R{} ? R{} : a / greater(b, one);
  } else {
    // Processors trap on 0, and on -1 under the lowest integer.
    const R divisor = b == R{} ? one : (b == -one ? one : b);
    const R quotient = a / divisor;
    return b == divisor ? quotient - overshoot(a - quotient * divisor, divisor)
                        : compute(fn::multiply{}, a, b);
  }
}

template <class R>
STRIDA_FORMULA R compute(fn::remainder, R a, R b) {
  if constexpr (floating<lane_t<R>>) {
    const R rest = fmod(a, b);
    return copysign(overshoot(rest, b) > R{} ? rest + b : rest, b);
  } else {
    const R whole = compute(fn::multiply{}, compute(fn::floor_divide{}, a, b), b);
    return b == R{} ? R{} : compute(fn::subtract{}, a, whole);
  }
}
template <std::size_t By, class R>
STRIDA_FORMULA R compute(fn::partial<fn::remainder, By>, R g, R a, R b) {
  return By == 0 ? g : -g * compute(fn::floor_divide{}, a, b);
}

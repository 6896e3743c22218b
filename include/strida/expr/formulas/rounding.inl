// Rounding, and the division of integers.

template <one_of<fn::floor, fn::ceil, fn::round> Function, class R>
STRIDA_FORMULA R compute(Function, R x) {
  if constexpr (!floating<lane_t<R>>) {
    return x;
  } else if constexpr (std::is_same_v<Function, fn::round>) {
    return rint(x);
  } else {
    return std::is_same_v<Function, fn::floor> ? floor(x) : -floor(-x);
  }
}
template <one_of<fn::floor, fn::ceil, fn::round> Function, class R>
STRIDA_FORMULA R compute(fn::partial<Function, 0>, R, R) {
  return R{};
}

template <class R>
STRIDA_FORMULA R compute(fn::floor_divide, R a, R b) {
  const R one = splat<R>(1);
  // Processors trap on 0, and on -1 under the lowest integer.
  const R divisor = b == R{} ? one : (b == -one ? one : b);
  const R quotient = a / divisor;
  const R rest = a - quotient * divisor;
  const R below = rest == R{} ? R{} : ((rest ^ divisor) < R{} ? one : R{});
  return b == divisor ? quotient - below : compute(fn::multiply{}, a, b);
}

template <class R>
STRIDA_FORMULA R compute(fn::remainder, R a, R b) {
  const R whole = compute(fn::multiply{}, compute(fn::floor_divide{}, a, b), b);
  return b == R{} ? R{} : compute(fn::subtract{}, a, whole);
}

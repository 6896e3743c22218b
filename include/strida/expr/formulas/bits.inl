// Functions of the bits of integers, and of floats.

template <class R>
STRIDA_FORMULA R compute(fn::bit_and, R a, R b) {
  return a & b;
}

template <class R>
STRIDA_FORMULA R compute(fn::bit_or, R a, R b) {
  return a | b;
}

template <class R>
STRIDA_FORMULA R compute(fn::bit_xor, R a, R b) {
  return a ^ b;
}

/// Processors differ on a count that is negative or past the width. Here all the bits go.
template <one_of<fn::shift_left, fn::shift_right> Function, class R>
STRIDA_FORMULA R compute(Function, R a, R b) {
  using U = modular_t<R>;
  const U last = splat<U>(8 * sizeof(lane_t<R>) - 1);
  const U count = lesser((U)b, last);
  if constexpr (std::is_same_v<Function, fn::shift_left>) {
    return (U)b > last ? R{} : (R)((U)a << count);
  } else {
    const R shifted = a >> (R)count;
    return (U)b > last ? shifted >> 1 : shifted;
  }
}

/// It reads the bits, and so holds under -ffast-math.
template <fn::number_class Class, class Work, class R>
STRIDA_FORMULA R compute(fn::classify<Class, Work>, R x) {
  const auto code = code_of(x);
  using codes = std::remove_const_t<decltype(code)>;
  const codes size = code & highest<lane_t<codes>>;
  const codes infinite = splat<codes>(sizeof(Work) == 4 ? 0x7f800000 : 0x7ff0000000000000);
  const R one = splat<R>(1);
  switch (Class) {
    case fn::number_class::nan:
      return size > infinite ? one : R{};
    case fn::number_class::infinite:
      return size == infinite ? one : R{};
    case fn::number_class::finite:
      return size < infinite ? one : R{};
    default:
      return code < codes{} ? one : R{};
  }
}

template <class R>
STRIDA_FORMULA R compute(fn::copysign, R a, R b) {
  return copysign(a, b);
}
template <std::size_t By, class R>
STRIDA_FORMULA R compute(fn::partial<fn::copysign, By>, R g, R a, R b) {
  return By == 0 ? compute(fn::partial<fn::abs, 0>{}, g * copysign(splat<R>(1), b), a) : R{};
}

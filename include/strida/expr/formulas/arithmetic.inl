// The piecewise linear and rational functions, and their derivatives. `g` is the upstream gradient.
// Integers pass through `modular_t`, so that an overflow wraps.

template <class R>
STRIDA_FORMULA R compute(fn::add, R a, R b) {
  return (R)((modular_t<R>)a + (modular_t<R>)b);
}
template <std::size_t By, class R>
STRIDA_FORMULA R compute(fn::partial<fn::add, By>, R g, R, R) {
  return g;
}

template <class R>
STRIDA_FORMULA R compute(fn::subtract, R a, R b) {
  return (R)((modular_t<R>)a - (modular_t<R>)b);
}
template <std::size_t By, class R>
STRIDA_FORMULA R compute(fn::partial<fn::subtract, By>, R g, R, R) {
  return By == 0 ? g : -g;
}

template <class R>
STRIDA_FORMULA R compute(fn::multiply, R a, R b) {
  return (R)((modular_t<R>)a * (modular_t<R>)b);
}
template <std::size_t By, class R>
STRIDA_FORMULA R compute(fn::partial<fn::multiply, By>, R g, R a, R b) {
  return g * (By == 0 ? b : a);
}

template <class R>
STRIDA_FORMULA R compute(fn::divide, R a, R b) {
  return a / b;
}
template <std::size_t By, class R>
STRIDA_FORMULA R compute(fn::partial<fn::divide, By>, R g, R a, R b) {
  return By == 0 ? g / b : -(g / b) * (a / b);
}

template <class R>
STRIDA_FORMULA R compute(fn::negate, R x) {
  return (R)(-(modular_t<R>)x);
}
template <class R>
STRIDA_FORMULA R compute(fn::partial<fn::negate, 0>, R g, R) {
  return -g;
}

template <class R>
STRIDA_FORMULA R compute(fn::stretch, R x) {
  return x;
}
template <one_of<fn::stretch, fn::cast> Function, class R>
STRIDA_FORMULA R compute(fn::partial<Function, 0>, R g, R) {
  return g;
}

template <class R>
STRIDA_FORMULA R compute(fn::abs, R x) {
  if constexpr (floating<lane_t<R>>) {
    return abs(x);
  } else if constexpr (wide_unsigned<lane_t<R>>) {
    return x;
  } else {
    return greater(x, compute(fn::negate{}, x));
  }
}
template <class R>
STRIDA_FORMULA R compute(fn::partial<fn::abs, 0>, R g, R x) {
  return x > R{} ? g : (x < R{} ? -g : R{});
}

template <class R>
STRIDA_FORMULA R compute(fn::square, R x) {
  return compute(fn::multiply{}, x, x);
}
template <class R>
STRIDA_FORMULA R compute(fn::partial<fn::square, 0>, R g, R x) {
  return g * (x + x);
}

template <class R>
STRIDA_FORMULA R compute(fn::relu, R x) {
  return greater(R{}, x);
}
template <class R>
STRIDA_FORMULA R compute(fn::partial<fn::relu, 0>, R g, R x) {
  return x <= R{} ? R{} : g;
}

template <class R>
STRIDA_FORMULA R compute(fn::minimum, R a, R b) {
  return a == a ? lesser(a, b) : a;
}
template <class R>
STRIDA_FORMULA R compute(fn::maximum, R a, R b) {
  return a == a ? greater(a, b) : a;
}
template <std::size_t By, class R>
STRIDA_FORMULA R compute(fn::partial<fn::minimum, By>, R g, R a, R b) {
  const R share = a == b ? g * 0.5F : g;
  return (By == 0 ? a : b) > (By == 0 ? b : a) ? R{} : share;
}
template <std::size_t By, class R>
STRIDA_FORMULA R compute(fn::partial<fn::maximum, By>, R g, R a, R b) {
  return compute(fn::partial<fn::minimum, By>{}, g, -a, -b);
}

template <class R>
STRIDA_FORMULA R compute(fn::clamp, R x, R low, R high) {
  return compute(fn::minimum{}, compute(fn::maximum{}, x, low), high);
}
/// The gradient goes to the argument that is the result, and to x where it meets a bound.
template <std::size_t By, class R>
STRIDA_FORMULA R compute(fn::partial<fn::clamp, By>, R g, R x, R low, R high) {
  if constexpr (By == 0) {
    return x >= low ? (x <= high ? g : R{}) : R{};
  } else if constexpr (By == 1) {
    return x < low ? (low <= high ? g : R{}) : R{};
  } else {
    return greater(low, x) > high ? g : R{};
  }
}

template <class R>
STRIDA_FORMULA R compute(fn::where, R condition, R a, R b) {
  return condition != R{} ? a : b;
}
template <std::size_t By, class R>
STRIDA_FORMULA R compute(fn::partial<fn::where, By>, R g, R condition, R, R) {
  return compute(fn::where{}, condition, By == 1 ? g : R{}, By == 1 ? R{} : g);
}

template <fn::relation Relation, class Work, class R>
STRIDA_FORMULA R compute(fn::compare<Relation, Work>, R a, R b) {
  const R one = splat<R>(1);
  switch (Relation) {
    case fn::relation::equal:
      return a == b ? one : R{};
    case fn::relation::unequal:
      return a == b ? R{} : one;
    case fn::relation::less:
      return a < b ? one : R{};
    case fn::relation::less_equal:
      return a <= b ? one : R{};
    case fn::relation::greater:
      return a > b ? one : R{};
    default:
      return a >= b ? one : R{};
  }
}

// The elementary functions, and their derivatives. `g` is the upstream gradient.

template <class R>
STRIDA_FORMULA R compute(fn::sqrt, R x) {
  return sqrt(x);
}
template <class R>
STRIDA_FORMULA R compute(fn::partial<fn::sqrt, 0>, R g, R x) {
  return g * 0.5F / sqrt(x);
}

template <class R>
STRIDA_FORMULA R compute(fn::exp, R x) {
  return exp(x);
}
template <class R>
STRIDA_FORMULA R compute(fn::partial<fn::exp, 0>, R g, R x) {
  return g * exp(x);
}

template <class R>
STRIDA_FORMULA R compute(fn::log, R x) {
  return log(x);
}
template <class R>
STRIDA_FORMULA R compute(fn::partial<fn::log, 0>, R g, R x) {
  return g / x;
}

template <class R>
STRIDA_FORMULA R compute(fn::sin, R x) {
  return sin(x);
}
template <class R>
STRIDA_FORMULA R compute(fn::partial<fn::sin, 0>, R g, R x) {
  return g * cos(x);
}

template <class R>
STRIDA_FORMULA R compute(fn::cos, R x) {
  return cos(x);
}
template <class R>
STRIDA_FORMULA R compute(fn::partial<fn::cos, 0>, R g, R x) {
  return -g * sin(x);
}

template <class R>
STRIDA_FORMULA R compute(fn::tan, R x) {
  return tan(x);
}
template <class R>
STRIDA_FORMULA R compute(fn::partial<fn::tan, 0>, R g, R x) {
  const R t = tan(x);
  return g * (1.0F + t * t);
}

template <class R>
STRIDA_FORMULA R compute(fn::asin, R x) {
  return asin(x);
}
template <class R>
STRIDA_FORMULA R compute(fn::partial<fn::asin, 0>, R g, R x) {
  return g / sqrt((1.0F - x) * (1.0F + x));
}

template <class R>
STRIDA_FORMULA R compute(fn::acos, R x) {
  return acos(x);
}
template <class R>
STRIDA_FORMULA R compute(fn::partial<fn::acos, 0>, R g, R x) {
  return -g / sqrt((1.0F - x) * (1.0F + x));
}

template <class R>
STRIDA_FORMULA R compute(fn::atan, R x) {
  return atan(x);
}
template <class R>
STRIDA_FORMULA R compute(fn::partial<fn::atan, 0>, R g, R x) {
  return g / (1.0F + x * x);
}

template <class R>
STRIDA_FORMULA R compute(fn::atan2, R y, R x) {
  return atan2(y, x);
}
template <std::size_t By, class R>
STRIDA_FORMULA R compute(fn::partial<fn::atan2, By>, R g, R y, R x) {
  const R square = x * x + y * y;
  return square == R{} ? R{} : g * (By == 0 ? x : -y) / square;
}

template <class R>
STRIDA_FORMULA R compute(fn::pow, R x, R y) {
  return pow(x, y);
}
/// Where the formulas would give 0 times infinity, the limit is 0.
template <std::size_t By, class R>
STRIDA_FORMULA R compute(fn::partial<fn::pow, By>, R g, R x, R y) {
  if constexpr (By == 0) {
    return y == R{} ? R{} : g * y * pow(x, y - 1.0F);
  } else {
    return (x == R{} ? y : splat<R>(-1)) >= R{} ? R{} : g * pow(x, y) * log(x);
  }
}

template <class R>
STRIDA_FORMULA R compute(fn::sigmoid, R x) {
  const R e = exp(-abs(x));  // never overflows
  return (x < R{} ? e : splat<R>(1)) / (1.0F + e);
}
template <class R>
STRIDA_FORMULA R compute(fn::partial<fn::sigmoid, 0>, R g, R x) {
  // The slope is even in x; the side where exp is small neither overflows nor cancels.
  const R e = exp(-abs(x));
  return g * e / ((1.0F + e) * (1.0F + e));
}

template <class R>
STRIDA_FORMULA R compute(fn::tanh, R x) {
  return tanh(x);
}
template <class R>
STRIDA_FORMULA R compute(fn::partial<fn::tanh, 0>, R g, R x) {
  return compute(fn::partial<fn::sigmoid, 0>{}, 4.0F * g, 2.0F * x);
}

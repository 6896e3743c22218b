// Formulas of the pointwise functions. `g` is the upstream gradient.

template <class R>
STRIDA_FORMULA R compute(fn::add, R a, R b) {
  return a + b;
}
template <std::size_t By, class R>
STRIDA_FORMULA R compute(fn::partial<fn::add, By>, R g, R, R) {
  return g;
}

template <class R>
STRIDA_FORMULA R compute(fn::subtract, R a, R b) {
  return a - b;
}
template <std::size_t By, class R>
STRIDA_FORMULA R compute(fn::partial<fn::subtract, By>, R g, R, R) {
  return By == 0 ? g : -g;
}

template <class R>
STRIDA_FORMULA R compute(fn::multiply, R a, R b) {
  return a * b;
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
STRIDA_FORMULA R compute(fn::negate, R x) {
  return -x;
}
template <class R>
STRIDA_FORMULA R compute(fn::partial<fn::negate, 0>, R g, R) {
  return -g;
}

template <class R>
STRIDA_FORMULA R compute(fn::abs, R x) {
  return abs(x);
}
template <class R>
STRIDA_FORMULA R compute(fn::partial<fn::abs, 0>, R g, R x) {
  return x > R{} ? g : (x < R{} ? -g : R{});
}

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
STRIDA_FORMULA R compute(fn::relu, R x) {
  return greater(R{}, x);
}
template <class R>
STRIDA_FORMULA R compute(fn::partial<fn::relu, 0>, R g, R x) {
  return x <= R{} ? R{} : g;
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
STRIDA_FORMULA R compute(fn::partial<fn::cast, 0>, R g, R) {
  return g;
}

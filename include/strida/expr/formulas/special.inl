// The other logarithms, the hyperbolic functions and the error function, and their derivatives. `g`
// is the upstream gradient.

template <class R>
STRIDA_FORMULA R compute(fn::expm1, R x) {
  return expm1(x);
}
template <class R>
STRIDA_FORMULA R compute(fn::partial<fn::expm1, 0>, R g, R x) {
  return g * exp(x);
}

template <class R>
STRIDA_FORMULA R compute(fn::log1p, R x) {
  return log1p(x);
}
template <class R>
STRIDA_FORMULA R compute(fn::partial<fn::log1p, 0>, R g, R x) {
  return g / (1.0F + x);
}

template <class R>
STRIDA_FORMULA R compute(fn::log2, R x) {
  return log2(x);
}
template <class R>
STRIDA_FORMULA R compute(fn::partial<fn::log2, 0>, R g, R x) {
  return g / (x * splat<R>(0.6931471805599453));
}

template <class R>
STRIDA_FORMULA R compute(fn::log10, R x) {
  return log10(x);
}
template <class R>
STRIDA_FORMULA R compute(fn::partial<fn::log10, 0>, R g, R x) {
  return g / (x * splat<R>(2.302585092994046));
}

template <class R>
STRIDA_FORMULA R compute(fn::sinh, R x) {
  return sinh(x);
}
template <class R>
STRIDA_FORMULA R compute(fn::partial<fn::sinh, 0>, R g, R x) {
  return g * cosh(x);
}

template <class R>
STRIDA_FORMULA R compute(fn::cosh, R x) {
  return cosh(x);
}
template <class R>
STRIDA_FORMULA R compute(fn::partial<fn::cosh, 0>, R g, R x) {
  return g * sinh(x);
}

template <class R>
STRIDA_FORMULA R compute(fn::asinh, R x) {
  return asinh(x);
}
template <class R>
STRIDA_FORMULA R compute(fn::partial<fn::asinh, 0>, R g, R x) {
  return g / hypot(x, splat<R>(1));
}

template <class R>
STRIDA_FORMULA R compute(fn::acosh, R x) {
  return acosh(x);
}
template <class R>
STRIDA_FORMULA R compute(fn::partial<fn::acosh, 0>, R g, R x) {
  return g / (sqrt(x - 1.0F) * sqrt(x + 1.0F));
}

template <class R>
STRIDA_FORMULA R compute(fn::atanh, R x) {
  return atanh(x);
}
template <class R>
STRIDA_FORMULA R compute(fn::partial<fn::atanh, 0>, R g, R x) {
  return g / ((1.0F - x) * (1.0F + x));
}

template <class R>
STRIDA_FORMULA R compute(fn::erf, R x) {
  return erf(x);
}
template <class R>
STRIDA_FORMULA R compute(fn::partial<fn::erf, 0>, R g, R x) {
  return g * splat<R>(1.1283791670955126) * exp(-x * x);
}

/// The standard normal distribution's share below x.
template <class R>
STRIDA_FORMULA R normal_share(R x) {
  return 0.5F + 0.5F * erf(x * splat<R>(0.7071067811865476));
}

template <class R>
STRIDA_FORMULA R compute(fn::gelu, R x) {
  return x * normal_share(x);
}
template <class R>
STRIDA_FORMULA R compute(fn::partial<fn::gelu, 0>, R g, R x) {
  return g * (normal_share(x) + x * splat<R>(0.3989422804014327) * exp(-0.5F * x * x));
}

template <class R>
STRIDA_FORMULA R compute(fn::partial<fn::root, 0>, R g, R x) {
  return x == R{} ? R{} : compute(fn::partial<fn::sqrt, 0>{}, g, x);
}

template <class R>
STRIDA_FORMULA R compute(fn::hypot, R a, R b) {
  return hypot(a, b);
}
template <std::size_t By, class R>
STRIDA_FORMULA R compute(fn::partial<fn::hypot, By>, R g, R a, R b) {
  const R length = hypot(a, b);
  return length == R{} ? R{} : g * ((By == 0 ? a : b) / length);
}

/// Equal infinities are 0 apart.
template <class R>
STRIDA_FORMULA R compute(fn::logaddexp, R a, R b) {
  return greater(a, b) + log1p(exp(a == b ? R{} : -abs(a - b)));
}
template <std::size_t By, class R>
STRIDA_FORMULA R compute(fn::partial<fn::logaddexp, By>, R g, R a, R b) {
  return g * compute(fn::sigmoid{}, a == b ? R{} : (By == 0 ? a - b : b - a));
}

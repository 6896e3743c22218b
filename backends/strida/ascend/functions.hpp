#pragma once

// Lowers each pointwise function: to a kernel of its own, or else to its formula, run on operands.
// C++ cannot overload the conditional operator, so the formulas that use it are restated here.

#include <strida/ascend/arithmetic.hpp>

namespace strida::detail::ascend {

// clang-format off
constexpr auto kernel_of(fn::abs) { return &cann::aclnnAbs; }
constexpr auto kernel_of(fn::sqrt) { return &cann::aclnnSqrt; }
constexpr auto kernel_of(fn::exp) { return &cann::aclnnExp; }
constexpr auto kernel_of(fn::expm1) { return &cann::aclnnExpm1; }
constexpr auto kernel_of(fn::log) { return &cann::aclnnLog; }
constexpr auto kernel_of(fn::log1p) { return &cann::aclnnLog1p; }
constexpr auto kernel_of(fn::log2) { return &cann::aclnnLog2; }
constexpr auto kernel_of(fn::log10) { return &cann::aclnnLog10; }
constexpr auto kernel_of(fn::sigmoid) { return &cann::aclnnSigmoid; }
constexpr auto kernel_of(fn::sin) { return &cann::aclnnSin; }
constexpr auto kernel_of(fn::cos) { return &cann::aclnnCos; }
constexpr auto kernel_of(fn::tan) { return &cann::aclnnTan; }
constexpr auto kernel_of(fn::asin) { return &cann::aclnnAsin; }
constexpr auto kernel_of(fn::acos) { return &cann::aclnnAcos; }
constexpr auto kernel_of(fn::atan) { return &cann::aclnnAtan; }
constexpr auto kernel_of(fn::sinh) { return &cann::aclnnSinh; }
constexpr auto kernel_of(fn::cosh) { return &cann::aclnnCosh; }
constexpr auto kernel_of(fn::tanh) { return &cann::aclnnTanh; }
constexpr auto kernel_of(fn::asinh) { return &cann::aclnnAsinh; }
constexpr auto kernel_of(fn::acosh) { return &cann::aclnnAcosh; }
constexpr auto kernel_of(fn::atanh) { return &cann::aclnnAtanh; }
constexpr auto kernel_of(fn::erf) { return &cann::aclnnErf; }
constexpr auto kernel_of(fn::floor) { return &cann::aclnnFloor; }
constexpr auto kernel_of(fn::ceil) { return &cann::aclnnCeil; }
constexpr auto kernel_of(fn::round) { return &cann::aclnnRound; }
constexpr auto kernel_of(fn::trunc) { return &cann::aclnnTrunc; }
constexpr auto kernel_of(fn::atan2) { return &cann::aclnnAtan2; }
constexpr auto kernel_of(fn::pow) { return &cann::aclnnPowTensorTensor; }
constexpr auto kernel_of(fn::minimum) { return &cann::aclnnMinimum; }
constexpr auto kernel_of(fn::maximum) { return &cann::aclnnMaximum; }
constexpr auto kernel_of(fn::bit_and) { return &cann::aclnnBitwiseAndTensor; }
constexpr auto kernel_of(fn::bit_or) { return &cann::aclnnBitwiseOrTensor; }
constexpr auto kernel_of(fn::bit_xor) { return &cann::aclnnBitwiseXorTensor; }
// clang-format on

template <class Function, class... Rest>
operand lower(Function function, [[maybe_unused]] const device_array& wanted, const operand& x,
              const Rest&... rest) {
  if constexpr (!requires { kernel_of(function); }) {
    using formula::compute;
    return compute(function, x, rest...);
  } else if constexpr (sizeof...(Rest) > 0) {
    return binary(kernel_of(function), wanted, x, rest...);
  } else {
    const bool is_whole =
        one_of<Function, fn::floor, fn::ceil, fn::round, fn::trunc> && !x.is_floating();
    return is_whole ? x : unary(kernel_of(function), wanted, x);
  }
}

inline operand lower(fn::where, const device_array& wanted, const operand& condition,
                     const operand& a, const operand& b) {
  return select(condition, a, b, wanted);
}

// What the formulas call.

inline operand abs(const operand& x) { return lower(fn::abs{}, {}, x); }
inline operand sqrt(const operand& x) { return lower(fn::sqrt{}, {}, x); }
inline operand exp(const operand& x) { return lower(fn::exp{}, {}, x); }
inline operand log(const operand& x) { return lower(fn::log{}, {}, x); }
inline operand sin(const operand& x) { return lower(fn::sin{}, {}, x); }
inline operand cos(const operand& x) { return lower(fn::cos{}, {}, x); }
inline operand tan(const operand& x) { return lower(fn::tan{}, {}, x); }
inline operand sinh(const operand& x) { return lower(fn::sinh{}, {}, x); }
inline operand cosh(const operand& x) { return lower(fn::cosh{}, {}, x); }
inline operand erf(const operand& x) { return lower(fn::erf{}, {}, x); }
inline operand lesser(const operand& a, const operand& b) { return lower(fn::minimum{}, {}, a, b); }
inline operand greater(const operand& a, const operand& b) {
  return lower(fn::maximum{}, {}, a, b);
}
inline operand exact_quotient(const operand& a, const operand& b) { return a / b; }

inline operand hypot(const operand& a, const operand& b) {
  const operand x = abs(a.beside(b)), y = abs(b.beside(a));
  const operand longer = greater(x, y);
  const operand ratio = select(x == y, 1, lesser(x, y) / longer);
  const operand length = longer * sqrt(1 + ratio * ratio);
  return select(x == infinity<double>, x, select(y == infinity<double>, y, length));
}

inline operand signbit(const operand& a) {
  const device_array x = as_array(a);
  const device_array result = a.ctx->scratch(data_type::boolean, x.shape);
  launch(a, &cann::aclnnSignbit, x, result);
  return {*a.ctx, result};
}

inline operand copysign(const operand& a, const operand& b) {
  const operand size = abs(a.beside(b));
  return select(signbit(b), -size, size);
}

// The functions.

template <fn::relation Relation, class Work>
operand compute(fn::compare<Relation, Work>, const operand& a, const operand& b) {
  using enum fn::relation;
  return Relation == equal        ? a == b
         : Relation == unequal    ? a != b
         : Relation == less       ? a < b
         : Relation == less_equal ? a <= b
         : Relation == greater    ? a > b
                                  : a >= b;
}

template <fn::number_class Class, class Work>
operand compute(fn::classify<Class, Work>, const operand& x) {
  using enum fn::number_class;
  return Class == nan        ? x != x
         : Class == infinite ? abs(x) == infinity<double>
         : Class == finite   ? abs(x) < infinity<double>
                             : signbit(x);
}

inline operand compute(fn::clamp, const operand& x, const operand& low, const operand& high) {
  return lesser(greater(x, low), high);
}

inline operand compute(fn::sign, const operand& x) {
  return select(x > 0, 1, select(x < 0, -1, abs(x)));
}

inline operand compute(fn::logaddexp, const operand& a, const operand& b) {
  return greater(a, b) + lower(fn::log1p{}, {}, exp(select(a == b, 0, -abs(a - b))));
}

inline operand compute(fn::floor_divide, const operand& a, const operand& b) {
  if (!a.is_floating()) {
    // CANN does not define a divisor of 0, or of -1 under the lowest integer.
    const operand divisor = select(b == 0, 1, select(b == -1, 1, b));
    return select(b == divisor, binary(&cann::aclnnFloorDivide, {}, a, divisor), a * b);
  }
  // Its own would floor the rounded quotient.
  const operand rest = binary(&cann::aclnnRemainderTensorTensor, {}, a, b);
  const operand quotient = a / b;
  const operand whole = select(abs(b) == infinity<double>, select(rest == a, 0, a.like(-1)),
                               lower(fn::round{}, {}, (a - rest) / b));
  return select(b == 0, quotient, select(rest == rest, copysign(whole, quotient), rest));
}

inline operand compute(fn::remainder, const operand& a, const operand& b) {
  if (a.is_floating()) return copysign(binary(&cann::aclnnRemainderTensorTensor, {}, a, b), b);
  return select(b == 0, 0, a - compute(fn::floor_divide{}, a, b) * b);
}

// Their derivatives.

inline operand compute(fn::partial<fn::abs, 0>, const operand& g, const operand& x) {
  return select(x > 0, g, select(x < 0, -g, 0));
}

/// Without a comparison, which some chips lack.
inline operand compute(fn::partial<fn::relu, 0>, const operand& g, const operand& x) {
  return g * lower(fn::relu{}, {}, x).as(data_type::boolean).as(x.type());
}

template <std::size_t By>
operand compute(fn::partial<fn::minimum, By>, const operand& g, const operand& a,
                const operand& b) {
  return select(By == 0 ? a > b : b > a, 0, select(a == b, g * 0.5, g));
}

template <std::size_t By>
operand compute(fn::partial<fn::clamp, By>, const operand& g, const operand& x, const operand& low,
                const operand& high) {
  return select(By == 0   ? (x >= low) & (x <= high)
                : By == 1 ? (x < low) & (low <= high)
                          : greater(low, x) > high,
                g, 0);
}

template <std::size_t By>
operand compute(fn::partial<fn::where, By>, const operand& g, const operand& condition,
                const operand&, const operand&) {
  return By == 1 ? select(condition, g, 0) : select(condition, 0, g);
}

template <std::size_t By>
operand compute(fn::partial<fn::atan2, By>, const operand& g, const operand& y, const operand& x) {
  const operand square = x * x + y * y;
  return select(square == 0, 0, g * (By == 0 ? x : -y) / square);
}

template <std::size_t By>
operand compute(fn::partial<fn::pow, By>, const operand& g, const operand& x, const operand& y) {
  if (By == 0) return select(y == 0, 0, g * y * lower(fn::pow{}, {}, x, y - 1));
  return select((x == 0) & (y >= 0), 0, g * lower(fn::pow{}, {}, x, y) * log(x));
}

inline operand compute(fn::partial<fn::root, 0>, const operand& g, const operand& x) {
  return select(x == 0, 0, g * 0.5 / sqrt(x));
}

template <std::size_t By>
operand compute(fn::partial<fn::hypot, By>, const operand& g, const operand& a, const operand& b) {
  const operand length = hypot(a, b);
  return select(length == 0, 0, g * ((By == 0 ? a : b) / length));
}

template <std::size_t By>
operand compute(fn::partial<fn::logaddexp, By>, const operand& g, const operand& a,
                const operand& b) {
  return g * lower(fn::sigmoid{}, {}, select(a == b, 0, By == 0 ? a - b : b - a));
}

}  // namespace strida::detail::ascend

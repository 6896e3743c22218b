#pragma once

// One type for each pointwise function, and their formulas on scalars.

#include <cstddef>
#include <initializer_list>
#include <strida/core/scalar_math.hpp>

namespace strida::detail {
namespace fn {

// gradient_reads(i, j): whether the derivative by argument i needs the value of argument j. An
// operator whose value no derivative needs is not evaluated during backward.
struct linear {
  static constexpr bool gradient_reads(std::size_t, std::size_t) { return false; }
};
struct nonlinear {
  static constexpr bool gradient_reads(std::size_t, std::size_t) { return true; }
};
struct bitwise {};

// clang-format off
struct add : linear { static constexpr const char* name = "operator+"; };
struct subtract : linear { static constexpr const char* name = "operator-"; };
struct negate : linear { static constexpr const char* name = "operator-"; };
struct stretch : linear { static constexpr const char* name = "broadcast"; };
struct detach : stretch { static constexpr const char* name = "detach"; };
struct floor : linear { static constexpr const char* name = "floor"; };
struct ceil : linear { static constexpr const char* name = "ceil"; };
struct round : linear { static constexpr const char* name = "round"; };
struct trunc : linear { static constexpr const char* name = "trunc"; };
struct sign : linear { static constexpr const char* name = "sign"; };
struct floor_divide : linear { static constexpr const char* name = "floor_divide"; };
struct remainder : nonlinear { static constexpr const char* name = "operator%"; };
struct abs : nonlinear { static constexpr const char* name = "abs"; };
struct relu : nonlinear { static constexpr const char* name = "relu"; };
struct minimum : nonlinear { static constexpr const char* name = "minimum"; };
struct maximum : nonlinear { static constexpr const char* name = "maximum"; };
struct clamp : nonlinear { static constexpr const char* name = "clamp"; };
struct sqrt : nonlinear { static constexpr const char* name = "sqrt"; };
struct pow : nonlinear { static constexpr const char* name = "pow"; };
struct exp : nonlinear { static constexpr const char* name = "exp"; };
struct log : nonlinear { static constexpr const char* name = "log"; };
struct sigmoid : nonlinear { static constexpr const char* name = "sigmoid"; };
struct tanh : nonlinear { static constexpr const char* name = "tanh"; };
struct sin : nonlinear { static constexpr const char* name = "sin"; };
struct cos : nonlinear { static constexpr const char* name = "cos"; };
struct tan : nonlinear { static constexpr const char* name = "tan"; };
struct asin : nonlinear { static constexpr const char* name = "asin"; };
struct acos : nonlinear { static constexpr const char* name = "acos"; };
struct atan : nonlinear { static constexpr const char* name = "atan"; };
struct atan2 : nonlinear { static constexpr const char* name = "atan2"; };
struct square : nonlinear { static constexpr const char* name = "square"; };
struct copysign : nonlinear { static constexpr const char* name = "copysign"; };
struct hypot : nonlinear { static constexpr const char* name = "hypot"; };
struct expm1 : nonlinear { static constexpr const char* name = "expm1"; };
struct log1p : nonlinear { static constexpr const char* name = "log1p"; };
struct log2 : nonlinear { static constexpr const char* name = "log2"; };
struct log10 : nonlinear { static constexpr const char* name = "log10"; };
struct logaddexp : nonlinear { static constexpr const char* name = "logaddexp"; };
struct sinh : nonlinear { static constexpr const char* name = "sinh"; };
struct cosh : nonlinear { static constexpr const char* name = "cosh"; };
struct asinh : nonlinear { static constexpr const char* name = "asinh"; };
struct acosh : nonlinear { static constexpr const char* name = "acosh"; };
struct atanh : nonlinear { static constexpr const char* name = "atanh"; };
struct erf : nonlinear { static constexpr const char* name = "erf"; };
struct gelu : nonlinear { static constexpr const char* name = "gelu"; };
struct root : sqrt {};  // of a sum of squares, whose derivative at 0 is 0
struct focal : nonlinear { static constexpr const char* name = "sigmoid_focal_loss"; };
struct bit_and : bitwise { static constexpr const char* name = "operator&"; };
struct bit_or : bitwise { static constexpr const char* name = "operator|"; };
struct bit_xor : bitwise { static constexpr const char* name = "operator^"; };
struct shift_left : bitwise { static constexpr const char* name = "operator<<"; };
struct shift_right : bitwise { static constexpr const char* name = "operator>>"; };
struct logical_and : bit_and { static constexpr const char* name = "operator&&"; };
struct logical_or : bit_or { static constexpr const char* name = "operator||"; };
// clang-format on

struct multiply {
  static constexpr const char* name = "operator*";
  static constexpr bool gradient_reads(std::size_t by, std::size_t arg) { return arg != by; }
};

struct divide {
  static constexpr const char* name = "operator/";
  static constexpr bool gradient_reads(std::size_t by, std::size_t arg) { return arg + by > 0; }
};

struct where {
  static constexpr const char* name = "where";
  static constexpr bool gradient_reads(std::size_t, std::size_t arg) { return arg == 0; }
};

/// Has no formula: an evaluator rounds the argument to the node's type.
struct cast : linear {
  static constexpr const char* name = "cast";
};

template <class Enum>
constexpr const char* pick_name(Enum value, std::initializer_list<const char*> names) {
  return names.begin()[static_cast<int>(value)];
}

enum class relation { equal, unequal, less, less_equal, greater, greater_equal };

/// Gives 1 or 0 in the type that it compares in, which the function above it most often wants.
template <relation Relation, class Work>
struct compare {
  using work = Work;
  static constexpr const char* name = pick_name(
      Relation, {"operator==", "operator!=", "operator<", "operator<=", "operator>", "operator>="});
};

enum class number_class { nan, infinite, finite, negative };

/// Likewise, for whether a float is of a class.
template <number_class Class, class Work>
struct classify {
  using work = Work;
  static constexpr const char* name = pick_name(Class, {"isnan", "isinf", "isfinite", "signbit"});
};

/// A user's functor. It takes scalars, so evaluators call it one element at a time.
template <class Functor, class Work>
struct mapped : nonlinear {
  using work = Work;
  static constexpr const char* name = "map";

  template <class... Args>
  STRIDA_HOST_DEVICE STRIDA_INLINE auto on_scalars(Args... args) const {
    return functor(args...);
  }

  Functor functor;
};

/// Maps (upstream gradient, arguments...) to the gradient of argument `By`.
template <class Function, std::size_t By>
struct partial {
  static constexpr const char* name = "backward";
  constexpr partial() = default;
  explicit partial(const Function&) {}
};

template <class Functor, class Work, std::size_t By>
struct partial<mapped<Functor, Work>, By> {
  using work = Work;
  static constexpr const char* name = "backward";
  explicit partial(const mapped<Functor, Work>& function) : functor(function.functor) {}

  template <class... Args>
  STRIDA_HOST_DEVICE STRIDA_INLINE Work on_scalars(Work g, Args... args) const {
    return g * static_cast<Work>(functor.derivative(int{By}, args...));
  }

  Functor functor;
};

template <class Function>
inline constexpr bool is_users = false;
template <class Functor, class Work>
inline constexpr bool is_users<mapped<Functor, Work>> = true;
template <class Function, std::size_t By>
inline constexpr bool is_users<partial<Function, By>> = is_users<Function>;

/// The type that a function takes its arguments in, when its result is a T.
template <class T, class Function>
struct work_type {
  using type = compute_t<T>;
};
template <class T, class Function>
  requires requires { typename Function::work; }
struct work_type<T, Function> {
  using type = typename Function::work;
};

}  // namespace fn

namespace formula {
#include <strida/expr/formulas/arithmetic.inl>
#include <strida/expr/formulas/bits.inl>
#include <strida/expr/formulas/elementary.inl>
#include <strida/expr/formulas/losses.inl>
#include <strida/expr/formulas/rounding.inl>
#include <strida/expr/formulas/special.inl>
}  // namespace formula

}  // namespace strida::detail

// The aclnn operators that are a function of one or two numbers, and those that choose and count.

#include <cmath>
#include <type_traits>

#include "walks.hpp"

using namespace stand_in;

namespace {

/// A function that gives a bool gives an array of them.
template <class Function>
work function_of(const tensor* x, const tensor* y, const tensor* out, Function function) {
  constexpr bool tests = std::is_same_v<std::invoke_result_t<Function, number, number>, bool>;
  require(!tests || known(out).type == boolean, "out is not of bools");
  return pointwise(x, y, out, tests, function);
}

std::int64_t whole(number x) { return static_cast<std::int64_t>(x); }

number floored_remainder(number x, number y) {
  const number rest = std::fmod(x, y);
  return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
}

number floored_quotient(number x, number y) {
  require(y != 0, "a division by zero");
  return (x - floored_remainder(x, y)) / y;
}

}  // namespace

// NOLINTBEGIN(cppcoreguidelines-macro-usage): each needs a symbol of its own.
#define UNARY(name, having, value, ...)                                                          \
  int aclnn##name##GetWorkspaceSize(tensor* a, tensor* out, std::uint64_t* bytes, plan** made) { \
    return first_phase(__func__, bytes, made, [&] {                                              \
      require_kernel(having, a, {__VA_ARGS__});                                                  \
      return function_of(a, a, out, [](number x, number) { return value; });                     \
    });                                                                                          \
  }
#define BINARY(name, having, value, ...)                                                     \
  int aclnn##name##GetWorkspaceSize(tensor* a, tensor* b, tensor* out, std::uint64_t* bytes, \
                                    plan** made) {                                           \
    return first_phase(__func__, bytes, made, [&] {                                          \
      require_kernel(having, a, {__VA_ARGS__});                                              \
      return function_of(a, b, out, [](number x, number y) { return value; });               \
    });                                                                                      \
  }
// NOLINTEND(cppcoreguidelines-macro-usage)

// clang-format off
UNARY(Abs, not_310b, std::abs(x), float32, float64, int32, int64)
UNARY(Sin, not_310b, std::sin(x), float32, float64)
UNARY(Cos, not_310b, std::cos(x), float32, float64)
UNARY(Tan, not_310b, std::tan(x), float32, float64)
UNARY(Asin, not_310b, std::asin(x), float32, float64)
UNARY(Acos, not_310b, std::acos(x), float32, float64)
UNARY(Atan, not_310b, std::atan(x), float32, float64)
UNARY(Sinh, not_310b, std::sinh(x), float32, float64)
UNARY(Cosh, not_310b, std::cosh(x), float32, float64)
UNARY(Asinh, not_310b, std::asinh(x), float32, float64)
UNARY(Acosh, not_310b, std::acosh(x), float32, float64)
UNARY(Atanh, not_310b, std::atanh(x), float32, float64)
UNARY(Log1p, not_310b, std::log1p(x), float32, float64)
UNARY(Ceil, not_310b, std::ceil(x), float32)
UNARY(Trunc, not_310b, std::trunc(x), float32)
UNARY(Expm1, not_310b, std::expm1(x), float32)
UNARY(Sigmoid, not_310b, 1 / (1 + std::exp(-x)), float32)
UNARY(Round, only_910, std::rint(x), float32, float64)
UNARY(Floor, only_910, std::floor(x), float32)
UNARY(Sqrt, only_910, std::sqrt(x), float32)
UNARY(Tanh, only_910, std::tanh(x), float32)
UNARY(Erf, only_910, std::erf(x), float32)
UNARY(Exp, only_910b, std::exp(x), float32, float64)
UNARY(Log, only_910b, std::log(x), float32, float64)
UNARY(Log2, only_910b, std::log2(x), float32)
UNARY(Log10, only_910b, std::log10(x), float32)
UNARY(Signbit, only_910, std::signbit(x), float32, float64)

BINARY(Atan2, not_310b, std::atan2(x, y), float32, float64)
BINARY(PowTensorTensor, not_310b, std::pow(x, y), float32, float64)
BINARY(RemainderTensorTensor, not_310b, floored_remainder(x, y), float32, float64)
BINARY(FloorDivide, not_310b, floored_quotient(x, y), int32, int64)
BINARY(Minimum, not_310b, x < y || x != x ? x : y, float32, float64, int32, int64)
BINARY(Maximum, not_310b, x > y || x != x ? x : y, float32, float64, int32, int64)
BINARY(LeTensor, not_310b, x <= y, float32, float64, int32, int64)
BINARY(LtTensor, only_910, x < y, float32, float64, int32, int64)
BINARY(EqTensor, only_910, x == y, float32, float64, int32, int64)
BINARY(NeTensor, only_910, x != y, float32, int32, int64)
BINARY(BitwiseAndTensor, not_310b, whole(x) & whole(y), int32, int64, boolean)
BINARY(BitwiseOrTensor, not_310b, whole(x) | whole(y), int32, int64, boolean)
BINARY(BitwiseXorTensor, not_310b, whole(x) ^ whole(y), int32, int64, boolean)
// clang-format on

int aclnnSWhereGetWorkspaceSize(tensor* condition, tensor* a, tensor* b, tensor* out,
                                std::uint64_t* bytes, plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    require_kernel(not_310b, condition, {boolean});
    require(known(a).type == known(out).type && known(b).type == out->type, "the types differ");
    for (const tensor* each : {condition, a, b})
      require(each->stretches_to(*out), "the shapes do not broadcast");
    return [truths = condition->stretched_to(*out), x = a->stretched_to(*out),
            y = b->stretched_to(*out), result = writable(out)] {
      const numbers chosen = truths.read(), others = y.read();
      numbers values = x.read();
      for (std::size_t i = 0; i < values.size(); ++i)
        values[i] = chosen[i] != 0 ? values[i] : others[i];
      result.write(values);
    };
  });
}

int aclnnArangeGetWorkspaceSize(scalar* first, scalar* end, scalar* step, tensor* out,
                                std::uint64_t* bytes, plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    require_kernel(not_310b, out, {int32, int64});
    numbers values(whole(std::ceil((known(end).value - known(first).value) / known(step).value)));
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = first->value + i * step->value;
    require(out->shape == extents{std::ssize(values)}, "out has another shape");
    return [values, result = writable(out)] { result.write(values); };
  });
}

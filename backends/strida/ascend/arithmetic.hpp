#pragma once

// Arithmetic on whole arrays, one aclnn call at a time. Where a function takes `wanted`, it writes
// its result there if it can.

#include <optional>
#include <strida/ascend/layout.hpp>
#include <utility>

namespace strida::detail::ascend {

/// An array or a number, in the type that it is computed in. Its operators queue work, so the
/// library's formulas run on it.
struct operand {
  /// A literal, which has no context, and takes the type of the operand that it meets.
  operand(double value = 0) : constant(number::of(data_type::float32, value)) {}
  operand(context& owner, device_array values) : ctx(&owner), array(std::move(values)) {}
  operand(context& owner, number value) : ctx(&owner), constant(value) {}

  data_type type() const { return constant ? constant->type : array.type; }
  bool is_floating() const { return (only(type()) & reals) != 0; }
  int64_t extent(int axis) const { return array.shape[axis]; }

  template <class T>
  operand like(T value) const {
    return {*ctx, number::of(type(), value)};
  }

  /// Itself, or if it is a literal, that number in the type of `other`.
  operand beside(const operand& other) const {
    return ctx != nullptr ? *this : other.like(constant->real);
  }

  operand slice(int axis, int64_t first, int64_t count, int64_t step = 1) const {
    return {*ctx, array.slice(axis, first, count, step)};
  }
  operand move_axis(int from, int to) const { return {*ctx, array.move_axis(from, to)}; }
  operand broadcast(const extents& shape) const { return {*ctx, array.broadcast(shape)}; }

  /// It copies unless the array is row-major.
  operand reshape(extents shape) const {
    void* const data = array.is_row_major() ? array.data : dense(*ctx, array).data;
    return {*ctx, device_array(data, array.type, std::move(shape))};
  }

  operand as(data_type other) const { return {*ctx, converted(*ctx, array, other)}; }

  /// An uninitialised array of its type.
  operand room(const extents& shape) const { return {*ctx, ctx->scratch(type(), shape)}; }

  context* ctx = nullptr;
  device_array array;
  std::optional<number> constant;
};

/// Launches a kernel in the context of the operand `on`.
template <class Kernel, class... Arguments>
void launch(const operand& on, Kernel cann::*kernel, const Arguments&... arguments) {
  launch(*on.ctx, on.ctx->api().*kernel, arguments...);
}

inline operand zeros(const operand& like, const extents& shape) {
  operand result = like.room(shape);
  launch(like, &cann::aclnnInplaceZero, result.array);
  return result;
}

inline device_array as_array(const operand& x) {
  if (!x.constant) return x.array;
  device_array element = zeros(x, {1}).array;
  launch(x, &cann::aclnnAdds, element, *x.constant, number::of(x.type(), 1), element);
  return element;
}

/// to = from, which has its type, or is a literal.
inline void store(const operand& to, const operand& from) {
  copy(*to.ctx, to.array, as_array(from.beside(to)));
}

inline extents common_shape(std::initializer_list<const device_array*> arrays) {
  extents shape;
  for (const device_array* array : arrays) {
    shape.insert(shape.begin(),
                 to_unsigned(std::max<int64_t>(array->rank() - std::ssize(shape), 0)), 1);
    for (int back = 1; back <= array->rank(); ++back)
      shape.end()[-back] = std::max(shape.end()[-back], array->shape.end()[-back]);
  }
  return shape;
}

/// Launches kernel(x, extra..., result).
template <class Kernel, class... Extra>
operand unary(Kernel cann::*kernel, const device_array& wanted, const operand& a,
              const Extra&... extra) {
  const device_array x = as_array(a);
  const device_array result = a.ctx->result(x.type, x.shape, wanted);
  launch(a, kernel, x, extra..., result);
  return {*a.ctx, result};
}

/// Launches kernel(a, b, extra..., result). With `Compares`, the result is of bools.
template <bool Compares = false, class Kernel, class... Extra>
operand binary(Kernel cann::*kernel, const device_array& wanted, const operand& a, const operand& b,
               const Extra&... extra) {
  const operand first = a.beside(b);
  const device_array x = as_array(first);
  const device_array y = as_array(b.beside(a));
  const device_array result =
      first.ctx->result(Compares ? data_type::boolean : x.type, common_shape({&x, &y}), wanted);
  launch(first, kernel, x, y, extra..., result);
  return {*first.ctx, result};
}

inline operand lower(fn::add, const device_array& wanted, const operand& a, const operand& b) {
  const operand x = a.beside(b), y = b.beside(a);
  const number one = number::of(x.type(), 1);
  if (y.constant) return unary(&cann::aclnnAdds, wanted, x, *y.constant, one);
  if (x.constant) return unary(&cann::aclnnAdds, wanted, y, *x.constant, one);
  return binary(&cann::aclnnAdd, wanted, x, y, one);
}

inline operand lower(fn::subtract, const device_array& wanted, const operand& a, const operand& b) {
  const operand x = a.beside(b), y = b.beside(a);
  if (y.constant) return unary(&cann::aclnnAdds, wanted, x, *y.constant, number::of(x.type(), -1));
  return binary(&cann::aclnnSub, wanted, x, y, number::of(x.type(), 1));
}

inline operand lower(fn::multiply, const device_array& wanted, const operand& a, const operand& b) {
  const operand x = a.beside(b), y = b.beside(a);
  if (y.constant) return unary(&cann::aclnnMuls, wanted, x, *y.constant);
  if (x.constant) return unary(&cann::aclnnMuls, wanted, y, *x.constant);
  return binary(&cann::aclnnMul, wanted, x, y);
}

inline operand lower(fn::divide, const device_array& wanted, const operand& a, const operand& b) {
  return binary(&cann::aclnnDiv, wanted, a, b);
}

inline operand lower(fn::negate, const device_array& wanted, const operand& x) {
  return lower(fn::multiply{}, wanted, x, -1);
}

inline operand lower(fn::square, const device_array& wanted, const operand& x) {
  return lower(fn::multiply{}, wanted, x, x);
}

inline operand lower(fn::relu, const device_array& wanted, const operand& x) {
  // aclnnRelu takes no doubles, and in 8.1 no int64.
  if (size_of(x.type()) < 8) return unary(&cann::aclnnRelu, wanted, x);
  return unary(&cann::aclnnClampMin, wanted, x, number::of(x.type(), 0));
}

/// a where `condition` is not 0, and elsewhere b. They are not both literals.
inline operand select(const operand& condition, const operand& a, const operand& b,
                      const device_array& wanted = {}) {
  const device_array mask = converted(*condition.ctx, as_array(condition), data_type::boolean);
  const device_array x = as_array(a.beside(b));
  const device_array y = as_array(b.beside(a));
  const device_array result = condition.ctx->result(x.type, common_shape({&mask, &x, &y}), wanted);
  launch(condition, &cann::aclnnSWhere, mask, x, y, result);
  return {*condition.ctx, result};
}

// clang-format off
inline operand operator+(const operand& a, const operand& b) { return lower(fn::add{}, {}, a, b); }
inline operand operator-(const operand& a, const operand& b) { return lower(fn::subtract{}, {}, a, b); }
inline operand operator*(const operand& a, const operand& b) { return lower(fn::multiply{}, {}, a, b); }
inline operand operator/(const operand& a, const operand& b) { return lower(fn::divide{}, {}, a, b); }
inline operand operator-(const operand& x) { return lower(fn::negate{}, {}, x); }
inline operand operator&(const operand& a, const operand& b) { return binary(&cann::aclnnBitwiseAndTensor, {}, a, b); }
inline operand operator==(const operand& a, const operand& b) { return binary<true>(&cann::aclnnEqTensor, {}, a, b); }
inline operand operator!=(const operand& a, const operand& b) { return binary<true>(&cann::aclnnNeTensor, {}, a, b); }
inline operand operator<(const operand& a, const operand& b) { return binary<true>(&cann::aclnnLtTensor, {}, a, b); }
inline operand operator<=(const operand& a, const operand& b) { return binary<true>(&cann::aclnnLeTensor, {}, a, b); }
inline operand operator>(const operand& a, const operand& b) { return b < a; }
inline operand operator>=(const operand& a, const operand& b) { return b <= a; }
// clang-format on

/// 0, 1, 2 and so on in row-major order, as int64.
inline operand counting(context& ctx, const extents& shape) {
  const device_array result = ctx.scratch(data_type::int64, shape);
  const auto whole = [](int64_t value) { return number::of(data_type::int64, value); };
  launch(ctx, ctx.api().aclnnArange, whole(0), whole(result.size()), whole(1),
         device_array(result.data, result.type, {result.size()}));
  return {ctx, result};
}

/// `convert`, on the device. aclnnCast would truncate and wrap an 8- or 16-bit result, so the
/// values are rounded and clamped first.
inline device_array stored_as(context& ctx, data_type type, const device_array& values,
                              const device_array& wanted) {
  using enum data_type;
  if (values.type == type || (type != int8 && type != uint8 && type != int16 && type != uint16))
    return converted(ctx, values, type, wanted);
  operand x = operand(ctx, values).as(values.type == float64 ? float64 : float32);
  const double no_fraction = values.type == float64 ? 0x1.8p52 : 0x1.8p23;
  const double span = size_of(type) == 1 ? 255 : 65535;
  const double least = type == int8 ? -128 : type == int16 ? -32768 : 0;
  x = x + no_fraction - no_fraction;
  if (least < 0) x = x - least;
  for (int bound = 0; bound < 2; ++bound) x = span - lower(fn::relu{}, {}, x);
  if (least < 0) x = x + least;
  return converted(ctx, x.array, type, wanted);
}

}  // namespace strida::detail::ascend

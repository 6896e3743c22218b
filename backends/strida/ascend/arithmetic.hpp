#pragma once

// Arithmetic on whole arrays, one aclnn call at a time. Where a function takes `wanted`, it writes
// its result there if it can.

#include <optional>
#include <strida/ascend/layout.hpp>

namespace strida::detail::ascend {

/// An array or a number, in the type that it is computed in.
struct operand {
  operand(device_array values) : array(std::move(values)) {}
  operand(number value) : constant(value) {}

  data_type type() const { return constant ? constant->type : array.type; }
  number like(double value) const { return number::of(type(), value); }

  device_array array;
  std::optional<number> constant;
};

inline device_array as_array(context& ctx, const operand& x) {
  if (!x.constant) return x.array;
  device_array element = ctx.scratch(x.type(), {1});
  launch(ctx, ctx.api().aclnnInplaceZero, element);
  launch(ctx, ctx.api().aclnnAdds, element, *x.constant, x.like(1), element);
  return element;
}

/// Launches op(a, b, extra..., result) on two arrays.
template <class Operator, class... Extra>
device_array binary(context& ctx, const Operator& op, const operand& a, const operand& b,
                    const device_array& wanted, const Extra&... extra) {
  const device_array x = as_array(ctx, a);
  const device_array y = as_array(ctx, b);
  extents shape(std::max(x.rank(), y.rank()), 1);
  for (const device_array* array : {&x, &y}) {
    for (int back = 1; back <= array->rank(); ++back)
      shape.end()[-back] = std::max(shape.end()[-back], array->shape.end()[-back]);
  }
  device_array result = ctx.result(x.type, shape, wanted);
  launch(ctx, op, x, y, extra..., result);
  return result;
}

/// Launches op(x, extra..., result).
template <class Operator, class... Extra>
device_array unary(context& ctx, const Operator& op, const operand& a, const device_array& wanted,
                   const Extra&... extra) {
  const device_array x = as_array(ctx, a);
  device_array result = ctx.result(x.type, x.shape, wanted);
  launch(ctx, op, x, extra..., result);
  return result;
}

inline operand lower(context& ctx, fn::add, const device_array& wanted, const operand& a,
                     const operand& b) {
  if (b.constant) return unary(ctx, ctx.api().aclnnAdds, a, wanted, *b.constant, a.like(1));
  if (a.constant) return lower(ctx, fn::add{}, wanted, b, a);
  return binary(ctx, ctx.api().aclnnAdd, a, b, wanted, a.like(1));
}

inline operand lower(context& ctx, fn::subtract, const device_array& wanted, const operand& a,
                     const operand& b) {
  if (b.constant) return unary(ctx, ctx.api().aclnnAdds, a, wanted, *b.constant, a.like(-1));
  return binary(ctx, ctx.api().aclnnSub, a, b, wanted, a.like(1));
}

inline operand lower(context& ctx, fn::multiply, const device_array& wanted, const operand& a,
                     const operand& b) {
  if (b.constant) return unary(ctx, ctx.api().aclnnMuls, a, wanted, *b.constant);
  if (a.constant) return lower(ctx, fn::multiply{}, wanted, b, a);
  return binary(ctx, ctx.api().aclnnMul, a, b, wanted);
}

inline operand lower(context& ctx, fn::divide, const device_array& wanted, const operand& a,
                     const operand& b) {
  return binary(ctx, ctx.api().aclnnDiv, a, b, wanted);
}

inline operand lower(context& ctx, fn::negate, const device_array& wanted, const operand& x) {
  return lower(ctx, fn::multiply{}, wanted, x, x.like(-1));
}

inline operand lower(context& ctx, fn::relu, const device_array& wanted, const operand& x) {
  // aclnnRelu takes no doubles, and in 8.1 no int64.
  if (size_of(x.type()) == 8) return unary(ctx, ctx.api().aclnnClampMin, x, wanted, x.like(0));
  return unary(ctx, ctx.api().aclnnRelu, x, wanted);
}

inline operand lower(context&, fn::stretch, const device_array&, const operand& x) { return x; }

inline operand lower(context&, fn::partial<fn::cast, 0>, const device_array&, const operand& g,
                     const operand&) {
  return g;
}

template <one_of<fn::partial<fn::negate, 0>, fn::partial<fn::subtract, 1>> Function,
          class... Unread>
operand lower(context& ctx, Function, const device_array& wanted, const operand& g,
              const Unread&...) {
  return lower(ctx, fn::negate{}, wanted, g);
}

template <std::size_t By>
operand lower(context& ctx, fn::partial<fn::multiply, By>, const device_array& wanted,
              const operand& g, const operand& a, const operand& b) {
  return lower(ctx, fn::multiply{}, wanted, g, By == 0 ? b : a);
}

template <std::size_t By>
operand lower(context& ctx, fn::partial<fn::divide, By>, const device_array& wanted,
              const operand& g, const operand& a, const operand& b) {
  if (By == 0) return lower(ctx, fn::divide{}, wanted, g, b);
  const operand share = lower(ctx, fn::negate{}, {}, lower(ctx, fn::divide{}, {}, g, b));
  return lower(ctx, fn::multiply{}, wanted, share, lower(ctx, fn::divide{}, {}, a, b));
}

inline operand lower(context& ctx, fn::partial<fn::relu, 0>, const device_array& wanted,
                     const operand& g, const operand& x) {
  const device_array positive =
      converted(ctx, lower(ctx, fn::relu{}, {}, x).array, data_type::boolean);
  return lower(ctx, fn::multiply{}, wanted, g, converted(ctx, positive, x.type()));
}

/// `convert`, on the device. aclnnCast would truncate and wrap an 8- or 16-bit result, so the
/// values are rounded and clamped first.
inline device_array stored_as(context& ctx, data_type type, const device_array& values,
                              const device_array& wanted) {
  using enum data_type;
  if (values.type == type || (type != int8 && type != uint8 && type != int16 && type != uint16))
    return converted(ctx, values, type, wanted);
  operand x = converted(ctx, values, values.type == float64 ? float64 : float32);
  const number no_fraction = x.like(values.type == float64 ? 0x1.8p52 : 0x1.8p23);
  const number span = x.like(size_of(type) == 1 ? 255 : 65535);
  const number least = x.like(type == int8 ? -128 : type == int16 ? -32768 : 0);
  x = lower(ctx, fn::subtract{}, {}, lower(ctx, fn::add{}, {}, x, no_fraction), no_fraction);
  if (least.whole < 0) x = lower(ctx, fn::subtract{}, {}, x, least);
  for (int bound = 0; bound < 2; ++bound)
    x = lower(ctx, fn::subtract{}, {}, span, lower(ctx, fn::relu{}, {}, x));
  if (least.whole < 0) x = lower(ctx, fn::add{}, {}, x, least);
  return converted(ctx, x.array, type, wanted);
}

/// Sums along the axes where `kept` is 1. A chip with no reduction adds one half to the other,
/// again and again.
inline device_array sums_of(context& ctx, const device_array& terms, const extents& kept) {
  extents axes;
  for (int axis = 0; axis < terms.rank(); ++axis) {
    if (terms.shape[axis] != kept[axis]) axes.push_back(axis);
  }
  if (axes.empty()) return terms;  // CANN would take an empty list for all the axes.
  if (ctx.runs(ctx.api().aclnnReduceSum, later_910)) {
    device_array result = ctx.scratch(terms.type, kept);
    launch(ctx, ctx.api().aclnnReduceSum, plain_array{terms}, int_array{axes}, true, terms.type,
           plain_array{result});
    return result;
  }
  device_array sums = ctx.scratch(terms.type, terms.shape);
  copy(ctx, sums, terms);
  for (int axis = 0; axis < sums.rank(); ++axis) {
    for (int64_t& count = sums.shape[axis]; count > kept[axis]; count -= count / 2) {
      const device_array lower_half = sums.slice(axis, 0, count / 2);
      lower(ctx, fn::add{}, lower_half, lower_half, sums.slice(axis, count - count / 2, count / 2));
    }
  }
  return sums;
}

}  // namespace strida::detail::ascend

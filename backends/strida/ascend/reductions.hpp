#pragma once

// Reductions, and the two operators that normalise along axes.

#include <strida/ascend/pointwise.hpp>
#include <strida/expr/layer_norm.hpp>
#include <strida/expr/softmax.hpp>

namespace strida::detail::ascend {

// Each of these reduces along the axes where `kept` is 1.

inline int_array reduced_axes(const operand& x, const extents& kept) {
  int_array axes;
  for (int axis = 0; axis < x.array.rank(); ++axis) {
    if (x.extent(axis) != kept[axis]) axes.values.push_back(axis);
  }
  return axes;
}

/// Launches kernel(x, axes, keep them, extra..., result).
template <class Kernel, class... Extra>
operand reduced_by(Kernel cann::*kernel, const operand& x, const extents& kept,
                   const Extra&... extra) {
  if (x.array.shape == kept) return x;  // CANN would take an empty list for all the axes.
  operand result = x.room(kept);
  launch(x, kernel, x.array, reduced_axes(x, kept), true, extra..., result.array);
  return result;
}

/// Combines one half with the other, again and again, which any chip can do.
template <class Step>
operand reduced_by_halves(Step step, const operand& x, const extents& kept) {
  if (x.array.shape == kept) return x;
  operand rest = x.room(x.array.shape);
  store(rest, x);
  for (int axis = 0; axis < rest.array.rank(); ++axis) {
    for (int64_t& count = rest.array.shape[axis]; count > kept[axis]; count -= count / 2) {
      const operand lower_half = rest.slice(axis, 0, count / 2);
      lower(step, lower_half.array, lower_half, rest.slice(axis, count - count / 2, count / 2));
    }
  }
  return rest;
}

inline operand sums_of(const operand& x, const extents& kept) {
  if (!x.ctx->runs(x.ctx->api().aclnnReduceSum)) return reduced_by_halves(fn::add{}, x, kept);
  return reduced_by(&cann::aclnnReduceSum, x, kept, x.type());
}

template <class Real>
operand reduced(const sum_reducer<Real>& reducer, const operand& x, const extents& kept) {
  const operand sums = sums_of(x, kept);
  return reducer.divisor == 1 ? sums : sums / static_cast<double>(reducer.divisor);
}

template <class Real>
operand reduced(const product_reducer<Real>&, const operand& x, const extents& kept) {
  return reduced_by_halves(fn::multiply{}, x, kept);
}

template <class Real, class Pick>
operand reduced(const extreme_reducer<Real, Pick>&, const operand& x, const extents& kept) {
  return reduced_by(std::is_same_v<Pick, fn::minimum> ? &cann::aclnnAmin : &cann::aclnnAmax, x,
                    kept);
}

/// aclnnArgMax does not say which of equal values it finds.
template <class Real, class Pick>
operand reduced(const position_reducer<Real, Pick>&, const operand& x, const extents& kept) {
  extents along = x.array.shape;
  for (int axis = 0; axis < x.array.rank(); ++axis) along[axis] /= kept[axis];
  const operand positions = counting(*x.ctx, along);
  const operand extremes = reduced(extreme_reducer<Real, Pick>{}, x, kept);
  const operand found = select(x == extremes, positions, positions.like(highest<int64_t>));
  return reduced_by(&cann::aclnnAmin, select(x == x, found, positions), kept);
}

template <class Reducer, class Target, class Flat, int Rank>
void reduce_into(context& ctx, const Reducer& reducer, const Target& target, const Flat& flat,
                 const dims<Rank>& shape) {
  using input = typename Reducer::input;
  using result = typename Reducer::result;
  const auto through_host = [&](const std::string& cause, const auto& terms) {
    host_mirror host(ctx, "reduction", cause);
    const auto results = host.make<result>(target.out.shape());
    const auto tree = host.fetch(terms);
    host.run(
        [&](auto& cpu) { reduce_into(cpu, reducer, plain_destination(results), tree, shape); });
    deliver(ctx, target, host.send(results));
  };
  if constexpr (wide_unsigned<typename Flat::value_type>) {
    through_host("it has no kernels for wide unsigned integers", flat);
  } else {
    const auto terms = materialize(ctx, flat, shape);
    const auto results = temporary<result>(ctx, target.out.shape());
    const auto work = [&](context& on) {
      store({on, results},
            terms.size() == 0
                ? operand(on, number::of(type_of<result>(), reducer.finish(reducer.identity())))
                : reduced(reducer, operand(on, terms).as(type_of<input>()),
                          extents_of(results.shape())));
    };
    if constexpr (std::is_same_v<Reducer, sum_reducer<result>>) {
      work(ctx);
    } else if (const std::optional<obstacle> found = attempt(ctx, work)) {
      return through_host(found->what(), terms);
    }
    deliver(ctx, target, results);
  }
}

template <class Real>
void normalize(const softmax_op<Real>& op, const operand& x, const device_array& result) {
  launch(x, &cann::aclnnSoftmax, x.array, int64_t{op.axis}, result);
}

template <class Real>
void normalize(const standardize_op<Real>& op, const operand& x, const device_array& result) {
  extents kept = x.array.shape;
  const int_array along{{kept.end() - op.axes, kept.end()}};
  std::fill(kept.end() - op.axes, kept.end(), 1);
  launch(x, &cann::aclnnLayerNorm, x.array, along, nullptr, nullptr, op.eps, result,
         x.room(kept).array, x.room(kept).array);
}

/// By CANN's kernel, or else by the operator's own steps.
template <template <class> class Operator, class Real, class Arg>
auto normalized(context& ctx, const Operator<Real>& op, Arg& arg) {
  const auto values = materialize(ctx, arg);
  const auto result = temporary<Real>(ctx, values.shape());
  const auto work = [&](context& on) {
    if (wide_unsigned<typename Arg::value_type>) throw obstacle("it has no such integers");
    normalize(op, operand(on, values).as(type_of<Real>()), result);
  };
  if (result.size() > 0 && attempt(ctx, work)) evaluate(ctx, result, op.steps(ctx, values));
  return to_node(result);
}

}  // namespace strida::detail::ascend

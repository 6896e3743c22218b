#pragma once

#include <strida/core/checks.hpp>
#include <strida/expr/operator.hpp>
#include <strida/expr/pointwise.hpp>
#include <strida/expr/views.hpp>
#include <utility>

namespace strida {

/// What `pad` copies into a margin.
enum class pad_mode {
  replicate,  ///< the nearest element
  reflect,    ///< mirrored about the first and the last element
};

namespace detail {

/// The input is computed straight into its part of the output, and the margins are filled.
template <class Filler, int Rank>
struct constant_pad_op : operator_base<schedule::composite> {
  static constexpr const char* name = "pad";

  dims<Rank> before;
  Filler filler;

  template <class Context, class Destination, class Arg>
  void lower(Context& context, const Destination& target, Arg& arg) const {
    validate_tree(context, arg);
    dims<Rank> origin;
    dims<Rank> rest = target.out.shape();
    const auto place = [&](const auto& values) {
      const auto part = box_at(origin, rest);
      auto tree = substitute(remap_operand(target.epilogue, part), values);
      if (product(rest) > 0) run_tree(context, part(target.out), tree);
    };
    for (int axis = 0; axis < Rank; ++axis) {
      const int64_t end = before[axis] + arg.shape()[axis];
      const int64_t margins[2][2] = {{0, before[axis]}, {end, rest[axis] - end}};
      for (const auto& [first, count] : margins) {
        origin[axis] = first;
        rest[axis] = count;
        place(filler);
      }
      origin[axis] = before[axis];
      rest[axis] = arg.shape()[axis];
    }
    place(arg);
  }

  template <std::size_t, class Context, class Upstream, class Arg>
  auto pull_back(Context&, const Upstream& upstream, Arg& arg) const {
    return remap_operand(upstream, box_at(before, arg.shape()));
  }
};

template <class Real, int Rank>
struct copying_pad_op : operator_base<schedule::generic> {
  using real = Real;
  static constexpr const char* name = "pad";
  static constexpr bool fuses(int) { return true; }

  dims<Rank> before;
  pad_mode mode;

  template <class X>
  STRIDA_HOST_DEVICE Real forward(const dims<Rank>& at, const X& x) const {
    return static_cast<Real>(x[source_of(at, x.shape())]);
  }

  template <class X, class Gradient>
  STRIDA_HOST_DEVICE void backward(const dims<Rank>& at, Real upstream, const X& x,
                                   const Gradient& gradient) const {
    gradient.add(source_of(at, x.shape()), upstream);
  }

  STRIDA_HOST_DEVICE dims<Rank> source_of(dims<Rank> at, const dims<Rank>& shape) const {
    STRIDA_UNROLL
    for (int axis = 0; axis < Rank; ++axis) {
      const int64_t index = at[axis] - before[axis];
      const int64_t edge = formula::greater<int64_t>(formula::lesser(index, shape[axis] - 1), 0);
      at[axis] = mode == pad_mode::reflect ? 2 * edge - index : edge;
    }
    return at;
  }
};

template <int Rank>
dims<Rank> padded_shape(dims<Rank> shape, const dims<Rank>& before, const dims<Rank>& after) {
  check_at_least("pad", "before", before, 0);
  check_at_least("pad", "after", after, 0);
  for (int axis = 0; axis < Rank; ++axis) {
    if (std::max(before[axis], after[axis]) > max_elements)
      fail("pad", "result", "at most 2^56 elements", join("margins ", before, " and ", after));
    shape[axis] += before[axis] + after[axis];
  }
  return shape;
}

}  // namespace detail

/// `x` with a margin of `value` before and after it along each axis.
template <detail::expression X, detail::number Number = int>
auto pad(X&& x, const dims<detail::rank_of<X>>& before, const dims<detail::rank_of<X>>& after,
         Number value = 0) {
  using T = detail::value_t<X>;
  const auto node = detail::to_node(std::forward<X>(x));
  auto filler = detail::make_typed_pointwise<T>(detail::fn::cast{}, detail::to_node(value));
  return detail::make_typed_operation<T, detail::compute_t<T>>(
      detail::constant_pad_op<decltype(filler), detail::rank_of<X>>{{}, before, filler},
      detail::padded_shape(node.shape(), before, after), node);
}

/// The same with margins copied from `x`.
template <detail::expression X>
auto pad(X&& x, const dims<detail::rank_of<X>>& before, const dims<detail::rank_of<X>>& after,
         pad_mode mode) {
  using T = detail::value_t<X>;
  const auto node = detail::to_node(std::forward<X>(x));
  detail::check_choice("pad", "mode", mode, {"replicate", "reflect"});
  const auto shape = detail::padded_shape(node.shape(), before, after);
  for (int axis = 0; axis < node.rank; ++axis) {
    const std::int64_t margin = std::max(before[axis], after[axis]);
    const bool reflects = mode == pad_mode::reflect;
    if (margin > 0 && node.shape()[axis] <= (reflects ? margin : 0)) {
      detail::fail("pad", "x",
                   detail::join(reflects ? "more elements than its margins" : "an element",
                                " along axis ", axis),
                   node.shape());
    }
  }
  return detail::make_typed_operation<T, detail::compute_t<T>>(
      detail::copying_pad_op<detail::compute_t<T>, detail::rank_of<X>>{{}, before, mode}, shape,
      node);
}

}  // namespace strida

#pragma once

#include <cstdint>
#include <strida/expr/gather.hpp>
#include <strida/expr/sharing.hpp>
#include <strida/ops/ranking/topk.hpp>
#include <utility>

namespace strida {

/// The options of `sort` and `argsort`.
struct sort_options {
  bool descending = false;  ///< whether the largest comes first
};

namespace detail {

struct argsort_op : operator_base<schedule::composite> {
  const char* name;
  int axis;
  bool descending;

  template <class Context, class Destination, class Arg>
  void lower(Context& context, const Destination& target, Arg& arg) const {
    const auto map = moved_last(arg.shape(), axis);
    const auto lines = lines_of(context, remap(arg, map));
    const auto places = best_places(context, lines, arg.shape()[axis], descending);
    evaluate(context, map(target.out), substitute(remap_operand(target.epilogue, map), places));
  }
};

template <class Node>
auto make_argsort(const char* name, const Node& node, int axis, const sort_options& options) {
  static_assert(Node::rank > 0, "strida: sorting needs an axis");
  check_shape(name, "x", node.shape(), highest<int32_t>);
  return make_typed_operation<int64_t, int64_t>(
      argsort_op{{}, name, checked_axis(name, axis, Node::rank), options.descending}, node.shape(),
      node);
}

}  // namespace detail

/// The int64_t places along `axis` that put `x` in order. NaN is the largest, and equal values keep
/// their order. `x` has fewer than 2^31 elements.
template <detail::expression X>
auto argsort(X&& x, int axis = -1, const sort_options& options = {}) {
  return detail::make_argsort("argsort", detail::to_node(std::forward<X>(x)), axis, options);
}

/// The values of `x` in the order that `argsort` gives along `axis`. Each one's gradient goes back
/// to where it came from.
template <detail::expression X>
auto sort(X&& x, int axis = -1, const sort_options& options = {}) {
  const auto values = share(std::forward<X>(x));
  return gather(values, axis, detail::make_argsort("sort", values, axis, options));
}

}  // namespace strida

#pragma once

#include <strida/expr/reductions.hpp>
#include <utility>

namespace strida {
namespace detail {

/// The running totals of its argument along `axis`. It has only a forward pass.
template <class Reducer>
struct scan_op : operator_base<schedule::tuned> {
  static constexpr bool fuses(int) { return true; }

  const char* name;
  int axis;
};

/// The scan of a flat tree of `shape`, in workspace: from the axis's start, or else from its end.
template <class Reducer, class Context, class Flat, int Rank>
auto scanned(Context& context, const scan_op<Reducer>& op, const Flat& flat,
             const dims<Rank>& shape, bool from_end) {
  const int64_t count = shape[op.axis];
  const auto order = along_axis(shape, op.axis, from_end ? count - 1 : 0, count, from_end ? -1 : 1);
  const auto totals = temporary<typename Reducer::result>(context, shape);
  const auto terms = remap(stretch_to(flat, shape), order);
  run_forward(context, op, plain_destination(order(totals)), terms);
  return to_node(totals);
}

template <class Reducer>
struct cumulative_op : operator_base<schedule::composite> {
  using real = typename Reducer::result;

  const char* name;
  int axis;

  template <class Context, class Destination, class Arg>
  void lower(Context& context, const Destination& target, Arg& arg) const {
    run_forward(context, scan_op<Reducer>{{}, name, axis}, target, arg);
  }

  template <std::size_t, class Context, class Upstream, class Arg>
  auto pull_back(Context& context, const Upstream& upstream, Arg& arg) const {
    const auto sums_of = [&](const auto& terms, bool from_end) {
      return scanned(context, scan_op<sum_reducer<real>>{{}, name, axis}, terms, arg.shape(),
                     from_end);
    };
    if constexpr (std::same_as<Reducer, sum_reducer<real>>) {
      return sums_of(upstream, true);
    } else {
      // An element's gradient is a quotient, but for a line's first zero, which is left out of the
      // products instead. Those after it have none.
      const auto x = materialize(context, arg);
      const auto zeros = sums_of(x == 0, false);
      const auto is_first_zero = x == 0 && zeros == 1;
      const auto terms = upstream * scanned(context, scan_op<Reducer>{{}, name, axis},
                                            strida::where(is_first_zero, 1, x), arg.shape(), false);
      const auto before = sums_of(strida::where(zeros == 0, terms, 0), true);
      return strida::where(zeros == 0, before / x,
                           strida::where(is_first_zero, sums_of(terms, true), 0));
    }
  }
};

template <template <class> class Reducer, class Node>
auto make_cumulative(const char* name, const Node& node, int axis) {
  static_assert(Node::rank > 0, "strida: running totals need an axis");
  using T = total_t<typename Node::value_type>;
  return make_typed_operation<T, reduced_t<T>>(
      cumulative_op<Reducer<reduced_t<T>>>{{}, name, checked_axis(name, axis, Node::rank)},
      node.shape(), node);
}

}  // namespace detail

/// Each element's sum with all before it along `axis`. The types are those of `sum`.
template <detail::expression X>
auto cumsum(X&& x, int axis) {
  return detail::make_cumulative<detail::sum_reducer>("cumsum", detail::to_node(std::forward<X>(x)),
                                                      axis);
}

/// Each element's product with all before it along `axis`. The types are those of `prod`.
template <detail::expression X>
auto cumprod(X&& x, int axis) {
  return detail::make_cumulative<detail::product_reducer>(
      "cumprod", detail::to_node(std::forward<X>(x)), axis);
}

}  // namespace strida

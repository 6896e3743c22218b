#pragma once

// What a user may say of a value: that it is to be stored, or that it has no gradient.

#include <strida/expr/flatten.hpp>
#include <strida/expr/pointwise.hpp>
#include <strida/expr/tags.hpp>
#include <utility>

namespace strida {
namespace detail {

/// Whether a node is read from an array in any case.
template <class Node>
inline constexpr bool lies_in_memory = !branch<Node> || storable<Node>;
template <class Arg, int Rank, bool Overlaps>
inline constexpr bool lies_in_memory<viewed<Arg, Rank, Overlaps>> = lies_in_memory<Arg>;

/// Stores its argument, and its argument's gradient, so that neither is computed again.
struct share_op : operator_base<schedule::composite> {
  static constexpr const char* name = "share";
  static constexpr int claim_to_loop = 0;

  template <class Context, class Destination, class Arg>
  void lower(Context& context, const Destination& target, Arg& arg) const {
    run_tree(context, target.out, arg);
  }

  template <std::size_t, class Context, class Upstream, class Arg>
  auto pull_back(Context& context, const Upstream& upstream, Arg& arg) const {
    return materialize(context, upstream, arg.shape());
  }
};

}  // namespace detail

/// The values of `x`, which each call computes once, into workspace, however often the result is
/// used. Their gradients are added up there too, and passed on once. An operator or a reduction is
/// shared without this, so it is for arithmetic that is dear.
template <detail::expression X>
auto share(X&& x) {
  using node = detail::node_t<X>;
  using T = typename node::value_type;
  if constexpr (detail::lies_in_memory<node>) {
    return detail::to_node(std::forward<X>(x));
  } else {
    return detail::make_typed_operation<T, detail::compute_t<T>>(
        detail::share_op{}, x.shape(), detail::to_node(std::forward<X>(x)));
  }
}

/// The values of `x`, through which no gradient passes.
template <detail::expression X>
auto detach(X&& x) {
  return detail::make_typed_pointwise<detail::value_t<X>>(detail::fn::detach{},
                                                          detail::to_node(std::forward<X>(x)));
}

namespace detail {

template <class T, int Rank, class Arg>
inline constexpr bool carries_gradient<pointwise<T, Rank, fn::detach, Arg>> = false;

}  // namespace detail
}  // namespace strida

#pragma once

#include <strida/expr/elementary.hpp>
#include <strida/expr/operator.hpp>
#include <strida/expr/reductions.hpp>
#include <utility>

namespace strida {
namespace detail {

/// exp(x - max x) / sum exp(x - max x). The input is computed once, and the maximum, which cancels,
/// has no part in the gradient.
template <class Real>
struct softmax_op : operator_base<schedule::composite> {
  static constexpr const char* name = "softmax";
  static constexpr bool has_flat_form = true;
  static constexpr int claim_to_loop = 0;

  int axis;

  template <class Context, class Arg>
  auto flat(Context& context, Arg& arg) const {
    if constexpr (requires { normalized(context, *this, arg); }) {
      return normalized(context, *this, arg);  // A vendor has a kernel for the whole.
    } else {
      return steps(context, arg);
    }
  }

  template <class Context, class Arg>
  auto steps(Context& context, Arg& arg) const {
    const auto values = materialize(context, arg);
    const auto shifted = make_typed_pointwise<Real>(
        fn::subtract{}, values, along_axis(context, extreme_reducer<Real, fn::maximum>{}, values));
    const auto powers = strida::exp(shifted);
    return powers / along_axis(context, sum_reducer<Real>{}, powers);
  }

  template <std::size_t, class Context, class Upstream, class Arg>
  auto pull_back(Context& context, const Upstream& upstream, Arg& arg) const {
    const auto lazy = flat(context, arg);
    const auto shares = materialize(context, lazy);
    return shares * (upstream - along_axis(context, sum_reducer<Real>{}, upstream * shares));
  }

 private:
  template <class Context, class Reducer, class Flat>
  auto along_axis(Context& context, const Reducer& reducer, const Flat& values) const {
    auto kept = values.shape();
    kept[axis] = 1;
    const auto results = temporary<Real>(context, kept);
    if (product(values.shape()) > 0)
      reduce_into(context, reducer, plain_destination(results), values, values.shape());
    return to_node(results);
  }
};

}  // namespace detail

/// exp(x) divided by its sum along `axis`, in the shape of `x`. Large values do not overflow.
template <detail::expression X>
auto softmax(X&& x, int axis) {
  using T = detail::at_least_float_t<detail::value_t<X>>;
  using real = detail::compute_t<T>;
  const auto node = detail::to_node(std::forward<X>(x));
  return detail::make_typed_operation<T, real>(
      detail::softmax_op<real>{{}, detail::checked_axis("softmax", axis, node.rank)}, node.shape(),
      node);
}

}  // namespace strida

#pragma once

#include <strida/core/checks.hpp>
#include <strida/expr/elementary.hpp>
#include <strida/expr/operator.hpp>
#include <strida/expr/reductions.hpp>
#include <utility>

namespace strida {
namespace detail {

/// (x - mean) / sqrt(variance + eps), over the last `axes` axes. The input is computed once.
template <class Real>
struct standardize_op : operator_base<schedule::composite> {
  static constexpr const char* name = "layer_norm";
  static constexpr bool has_flat_form = true;
  static constexpr int claim_to_loop = 0;

  int axes;
  double eps;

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
    const auto centred =
        make_typed_pointwise<Real>(fn::subtract{}, values, to_node(mean_of(context, values)));
    const auto scale = mean_of(context, strida::square(centred));
    if (scale.size() > 0) evaluate(context, scale, 1 / strida::sqrt(scale + eps));
    return centred * scale;
  }

  template <std::size_t, class Context, class Upstream, class Arg>
  auto pull_back(Context& context, const Upstream& upstream, Arg& arg) const {
    const auto result = steps(context, arg);
    const auto g = stretch_to(upstream, arg.shape());
    const auto offset = mean_of(context, g);
    const auto slope = mean_of(context, g * result);
    const auto& scale = item<1>(result.args);
    return (g - offset - result * slope) * scale;
  }

 private:
  template <class Context, class Flat>
  auto mean_of(Context& context, const Flat& values) const {
    auto kept = values.shape();
    double count = 1;
    for (int axis = Flat::rank - axes; axis < Flat::rank; ++axis)
      count *= static_cast<double>(std::exchange(kept[axis], 1));
    const auto means = temporary<Real>(context, kept);
    if (means.size() > 0)
      reduce_into(context, sum_reducer<Real>{count}, plain_destination(means), values,
                  values.shape());
    return means;
  }
};

template <class X>
auto standardized(X&& x, int axes, double eps) {
  using T = at_least_float_t<value_t<X>>;
  if (is_nan(eps) || eps < 0) fail("layer_norm", "eps", "at least 0", eps);
  const auto node = to_node(std::forward<X>(x));
  return make_typed_operation<T, compute_t<T>>(standardize_op<compute_t<T>>{{}, axes, eps},
                                               node.shape(), node);
}

}  // namespace detail

/// (x - mean) / sqrt(variance + eps) along the last axis, where the variance divides by n.
template <detail::expression X>
auto layer_norm(X&& x, double eps = 1e-5) {
  static_assert(detail::rank_of<X> > 0, "strida::layer_norm: x needs an axis");
  return detail::standardized(std::forward<X>(x), 1, eps);
}

/// The same, times `weight` and plus `bias`. Both have the shape of the last axes of `x`, which are
/// those that are normalised.
template <detail::expression X, detail::expression Weight, detail::expression Bias>
auto layer_norm(X&& x, Weight&& weight, Bias&& bias, double eps = 1e-5) {
  constexpr int axes = detail::rank_of<Weight>;
  static_assert(axes > 0 && axes <= detail::rank_of<X>,
                "strida::layer_norm: the weight has some of the axes of x");
  dims<axes> last;
  for (int axis = 0; axis < axes; ++axis) last[axis] = x.shape()[detail::rank_of<X> - axes + axis];
  detail::check_same_shape("layer_norm", "weight", weight.shape(), last);
  detail::check_same_shape("layer_norm", "bias", bias.shape(), last);
  return detail::standardized(std::forward<X>(x), axes, eps) * std::forward<Weight>(weight) +
         std::forward<Bias>(bias);
}

}  // namespace strida

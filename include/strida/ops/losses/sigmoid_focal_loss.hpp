#pragma once

#include <cstdint>
#include <strida/expr/generators.hpp>
#include <strida/expr/logic.hpp>
#include <strida/expr/views.hpp>
#include <strida/ops/groups/row_keys.hpp>
#include <utility>

namespace strida {

/// The options of `sigmoid_focal_loss`.
struct focal_loss_options {
  double gamma = 2;     ///< the power of the probability of being wrong
  double alpha = 0.25;  ///< the weight of the target's column; the others have 1 - alpha
};

/// The focal loss of each of `logits` (N, C), for `targets` (N) of int32_t or int64_t, where C
/// means background. With p the sigmoid, the target's column is -alpha (1 - p)^gamma ln p, and each
/// other one is -(1 - alpha) p^gamma ln(1 - p). A logarithm's argument is at least the least normal
/// float. The result is a pointwise expression (N, C), so a weight and a sum fuse with it.
template <detail::expression Logits, detail::expression Targets>
auto sigmoid_focal_loss(Logits&& logits, Targets&& targets,
                        const focal_loss_options& options = {}) {
  static_assert(
      detail::rank_of<Logits> == 2 && detail::rank_of<Targets> == 1 &&
          detail::holds_indices<Targets>,
      "strida::sigmoid_focal_loss: it takes logits (N, C), and targets (N) of int32_t or int64_t");
  constexpr const char* name = detail::fn::focal::name;
  const auto x = detail::to_node_of_rank<2>(std::forward<Logits>(logits));
  const auto given = detail::to_node_of_rank<1>(std::forward<Targets>(targets));
  const std::int64_t classes = x.shape()[1];
  detail::check_same_shape(name, "targets", given.shape(), dims<1>{x.shape()[0]});
  if (classes >= detail::highest<std::int32_t>)
    detail::fail(name, "logits", "fewer than 2^31 - 1 classes", x.shape());
  if (!detail::is_finite(options.gamma) || options.gamma < 0)
    detail::fail(name, "gamma", "a finite number of at least 0", options.gamma);
  if (!detail::is_finite(options.alpha))
    detail::fail(name, "alpha", "a finite number", options.alpha);
  const auto column =
      detail::checked_indices<std::int32_t>(unsqueeze(given, 1), {name, "targets", classes + 1});
  return detail::make_typed_pointwise<detail::at_least_float_t<detail::value_t<Logits>>>(
      detail::fn::focal{}, x, column == arange<std::int32_t>(classes),
      detail::to_node(options.gamma), detail::to_node(options.alpha));
}

}  // namespace strida

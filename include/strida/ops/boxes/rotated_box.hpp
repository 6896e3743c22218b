#pragma once

#include <strida/core/scalar_math.hpp>
#include <strida/expr/operator.hpp>
#include <strida/ops/checks.hpp>
#include <utility>

namespace strida {

/// The options of `rotated_box_encode`.
struct rotated_box_encode_options {
  float weight[5] = {1, 1, 1, 1, 1};  ///< each delta is multiplied by its own; none may be 0
};

/// The options of `rotated_box_decode`.
struct rotated_box_decode_options {
  float weight[5] = {1, 1, 1, 1, 1};  ///< each delta is divided by its own; none may be 0
  /// Caps ln(w / w_anchor) and ln(h / h_anchor), so that a diverging network cannot overflow exp.
  double max_log_ratio = detail::infinity<double>;
};

namespace detail {

inline constexpr double radians_per_degree = 0.017453292519943295;

struct box_coder : operator_base<schedule::tuned> {
  static constexpr bool fuses_upstream = true;
  static constexpr bool fuses(int) { return true; }
};

template <class Real>
struct rotated_box_encode_op : box_coder {
  static constexpr const char* name = "rotated_box_encode";
  Real weight[5];
};

template <class Real>
struct rotated_box_decode_op : box_coder {
  static constexpr const char* name = "rotated_box_decode";
  rotated_box_decode_options options;
  Real inverse_weight[5];
  Real max_log_ratio;
};

namespace formula {
#include <strida/ops/boxes/rotated_box.inl>
}

inline void check_box_weights(const char* operation, const float (&weight)[5]) {
  for (int i = 0; i < 5; ++i) {
    if (!is_finite(weight[i]) || weight[i] == 0) {
      fail(operation, join("weight[", i, "]"), "a finite number other than 0", weight[i]);
    }
  }
}

template <class Real, class Operator, class Anchors, class Other>
auto make_box_coder(const Operator& op, Anchors&& given_anchors, Other&& given_other,
                    const char* other_name) {
  static_assert(rank_of<Anchors> == 3 && rank_of<Other> == 3, "strida: boxes must be (B, 5, N)");
  const auto anchors = to_node_of_rank<3>(std::forward<Anchors>(given_anchors));
  const auto other = to_node_of_rank<3>(std::forward<Other>(given_other));
  if (anchors.shape()[1] != 5) fail(Operator::name, "anchors", "shape (B, 5, N)", anchors.shape());
  if (other.shape() != anchors.shape()) {
    fail(Operator::name, other_name, join("the anchors' shape ", anchors.shape()), other.shape());
  }
  using value_type = promote_t<value_t<Anchors>, value_t<Other>>;
  return make_operation<value_type, Real>(op, anchors.shape(), anchors, other);
}

}  // namespace detail

/// The deltas that turn `anchors` into `boxes`. All three are (B, 5, N), and a box is
/// (x1, y1, x2, y2, angle in degrees).
template <detail::expression Anchors, detail::expression Boxes>
auto rotated_box_encode(Anchors&& anchors, Boxes&& boxes,
                        const rotated_box_encode_options& options = {}) {
  using real = detail::real_t<Anchors, Boxes>;
  detail::rotated_box_encode_op<real> op{};
  detail::check_box_weights(op.name, options.weight);
  for (int i = 0; i < 5; ++i) op.weight[i] = options.weight[i];
  return detail::make_box_coder<real>(op, std::forward<Anchors>(anchors),
                                      std::forward<Boxes>(boxes), "boxes");
}

/// The boxes that `deltas` make of `anchors`. All three are (B, 5, N), and it is the inverse of
/// `rotated_box_encode`.
template <detail::expression Anchors, detail::expression Deltas>
auto rotated_box_decode(Anchors&& anchors, Deltas&& deltas,
                        const rotated_box_decode_options& options = {}) {
  using real = detail::real_t<Anchors, Deltas>;
  detail::rotated_box_decode_op<real> op{{}, options, {}, static_cast<real>(options.max_log_ratio)};
  detail::check_box_weights(op.name, options.weight);
  if (detail::is_nan(options.max_log_ratio)) {
    detail::fail(op.name, "max_log_ratio", "a number or infinity", options.max_log_ratio);
  }
  for (int i = 0; i < 5; ++i) op.inverse_weight[i] = real{1} / options.weight[i];
  return detail::make_box_coder<real>(op, std::forward<Anchors>(anchors),
                                      std::forward<Deltas>(deltas), "deltas");
}

}  // namespace strida

#pragma once

// The features of the points that a search has found. An index of -1 names no point, and reads
// zeros. Any other outside its cloud is an error.

#include <strida/expr/operator.hpp>
#include <strida/expr/views.hpp>
#include <strida/ops/checks.hpp>
#include <strida/ops/groups/row_keys.hpp>
#include <strida/ops/groups/take.hpp>
#include <strida/ops/shape_rules.hpp>
#include <utility>

namespace strida {
namespace detail {

/// The indices' shape, with the channels as a new axis 1.
template <class Shape>
Shape group_points_shape(const auto& features, const auto& indices) {
  return make_shape<Shape>(axes_of(indices) + 1, [&](int axis) {
    return axis == 1 ? features[1] : indices[axis == 0 ? 0 : axis - 1];
  });
}

/// The groups' shape, without the axis of three points.
template <class Shape>
Shape three_interpolate_shape(const auto& features, const auto& indices) {
  return make_shape<Shape>(axes_of(indices),
                           [&](int axis) { return axis == 1 ? features[1] : indices[axis / 2]; });
}

/// out(b, c, m, ...) = features(b, c, indices(b, m, ...)).
template <class Real>
struct group_points_op : operator_base<schedule::tuned> {
  using real = Real;
  static constexpr const char* name = "group_points";
  static constexpr int independent_axes = 2;
  static constexpr bool fuses_upstream = true;

  template <int Rank, class Features, class Indices>
  STRIDA_HOST_DEVICE Real forward(const dims<Rank>& at, const Features& features,
                                  const Indices& indices) const {
    const int64_t point = point_at(at, indices);
    return point >= 0 && point < features.extent(2) ? features(at[0], at[1], point) : 0;
  }

  template <int Rank, class Features, class Indices, class Gradient, class Unused>
  STRIDA_HOST_DEVICE void backward(const dims<Rank>& at, Real upstream, const Features& features,
                                   const Indices& indices, const Gradient& gradient,
                                   const Unused&) const {
    const int64_t point = point_at(at, indices);
    if (point >= 0 && point < features.extent(2)) gradient.add({at[0], at[1], point}, upstream);
  }

  template <int Rank, class Indices>
  STRIDA_HOST_DEVICE static int64_t point_at(const dims<Rank>& at, const Indices& indices) {
    if constexpr (Rank == 3) {
      return indices(at[0], at[2]);
    } else {
      return indices(at[0], at[2], at[3]);
    }
  }
};

/// out(b, c, m) = the sum over j of weights(b, m, j) features(b, c, indices(b, m, j)), or with
/// `Rank` 2, out(m, c) from stacked features (N, C).
template <class Real, int Rank>
struct three_interpolate_op : operator_base<Rank == 3 ? schedule::tuned : schedule::generic> {
  using real = Real;
  static constexpr const char* name = "three_interpolate";
  static constexpr int independent_axes = Rank == 3 ? 2 : 0;
  static constexpr bool fuses_upstream = true;

  template <class Features, class Indices, class Weights>
  STRIDA_HOST_DEVICE Real forward(const dims<Rank>& at, const Features& features,
                                  const Indices& indices, const Weights& weights) const {
    Real sum = 0;
    for_each_term(at, features.shape(), indices, weights,
                  [&](const dims<Rank>& from, Real weight) { sum += weight * features[from]; });
    return sum;
  }

  template <class Features, class Indices, class Weights, class Gradient, class... Unused>
  STRIDA_HOST_DEVICE void backward(const dims<Rank>& at, Real upstream, const Features& features,
                                   const Indices& indices, const Weights& weights,
                                   const Gradient& gradient, const Unused&...) const {
    for_each_term(at, features.shape(), indices, weights, [&](const dims<Rank>& from, Real weight) {
      gradient.add(from, weight * upstream);
    });
  }

  template <class Indices, class Weights, class Visit>
  STRIDA_HOST_DEVICE static void for_each_term(dims<Rank> at, const dims<Rank>& shape,
                                               const Indices& indices, const Weights& weights,
                                               const Visit& visit) {
    constexpr int points = Rank == 3 ? 2 : 0;
    dims<Rank> entry = at;
    entry[Rank - 2] = at[points];
    STRIDA_UNROLL
    for (int j = 0; j < 3; ++j) {
      entry[Rank - 1] = j;
      at[points] = indices[entry];
      if (at[points] >= 0 && at[points] < shape[points]) visit(at, weights[entry]);
    }
  }
};

/// The two, on batches.
template <class Operator>
concept picks_points = one_of<Operator, group_points_op<typename Operator::real>,
                              three_interpolate_op<typename Operator::real, 3>>;

/// In a batch, a search gives 0 for a point that is missing, even if the clouds are empty.
template <int Rank, class Indices>
auto point_indices(const char* operation, const dims<Rank>& features, const Indices& indices) {
  const int64_t points = Rank == 2 ? features[0] : std::max<int64_t>(features[Rank - 1], 1);
  return checked_indices(indices, {operation, "indices", points, -1});
}

}  // namespace detail

/// Gathers the features of the points that `indices` names, with zeros for -1. `features` (B, C, N)
/// at (B, M, K) give (B, C, M, K), and at (B, M) give (B, C, M). Stacked features (N, C) at rows
/// (M, K) give (M, C, K).
template <detail::expression Features, detail::expression Indices>
auto group_points(Features&& features, Indices&& indices) {
  constexpr int rank = detail::rank_of<Indices>;
  constexpr bool stacks = detail::rank_of<Features> == 2;
  static_assert(
      (rank == 2 || (rank == 3 && !stacks)) && (stacks || detail::rank_of<Features> == 3) &&
          detail::floating<detail::value_t<Features>> && detail::holds_indices<Indices>,
      "strida::group_points: it takes floating (B, C, N) with indices (B, M, K) or (B, M), "
      "or (N, C) with (M, K)");
  const auto values = detail::to_node(std::forward<Features>(features));
  const auto places = detail::point_indices("group_points", values.shape(),
                                            detail::to_node(std::forward<Indices>(indices)));
  const dims<rank> listed = places.shape();
  const auto shape = detail::group_points_shape<dims<rank + 1>>(values.shape(), listed);
  if constexpr (stacks) {
    const auto rows = take(values, reshape(places, {detail::product(listed)}));
    return permute(reshape(rows, {shape[0], shape[2], shape[1]}), {0, 2, 1});
  } else {
    const detail::group_points_op<detail::real_t<Features>> op{};
    if (listed[0] != values.shape()[0])
      detail::fail(op.name, "indices", detail::join(values.shape()[0], " clouds"), listed);
    return detail::make_typed_operation<detail::value_t<Features>, detail::real_t<Features>>(
        op, shape, values, places);
  }
}

/// The weighted sum of three points' features. `features` (B, C, N), with `indices` and `weights`
/// (B, M, 3), give (B, C, M). Stacked (N, C), with (M, 3), give (M, C).
template <detail::expression Features, detail::expression Indices, detail::expression Weights>
auto three_interpolate(Features&& features, Indices&& indices, Weights&& weights) {
  constexpr int rank = detail::rank_of<Features> == 2 ? 2 : 3;
  static_assert(detail::rank_of<Features> == rank && detail::rank_of<Indices> == rank &&
                    detail::rank_of<Weights> == rank && detail::holds_indices<Indices> &&
                    detail::floating<detail::value_t<Features>> &&
                    detail::floating<detail::value_t<Weights>>,
                "strida::three_interpolate: it takes floating (B, C, N), with indices and weights "
                "(B, M, 3), or (N, C) with (M, 3)");
  static_assert(!detail::carries_gradient<detail::node_t<Weights>>,
                "strida::three_interpolate: the weights have no gradient");
  using real = detail::real_t<Features, Weights>;
  const detail::three_interpolate_op<real, rank> op{};
  const auto values = detail::to_node_of_rank<rank>(std::forward<Features>(features));
  const auto places = detail::point_indices(
      op.name, values.shape(), detail::to_node_of_rank<rank>(std::forward<Indices>(indices)));
  const auto shares = detail::to_node_of_rank<rank>(std::forward<Weights>(weights));
  dims<rank> listed = values.shape();
  listed[rank - 2] = places.shape()[rank - 2];
  listed[rank - 1] = 3;
  detail::check_same_shape(op.name, "indices", places.shape(), listed);
  detail::check_same_shape(op.name, "weights", shares.shape(), listed);
  const auto shape = detail::three_interpolate_shape<dims<rank>>(values.shape(), listed);
  return detail::make_typed_operation<detail::value_t<Features>, real>(op, shape, values, places,
                                                                       shares);
}

}  // namespace strida

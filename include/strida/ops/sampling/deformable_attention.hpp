#pragma once

#include <strida/expr/operator.hpp>
#include <strida/ops/sampling/attention_tangent.hpp>
#include <strida/ops/sampling/grid_sample.hpp>
#include <strida/ops/sampling/level_by_level.hpp>
#include <utility>
#include <vector>

namespace strida {
namespace detail {

/// (B, Q, heads * D).
template <class Shape>
Shape attention_shape(const auto& value, const auto& locations) {
  return {value[0], locations[1], value[2] * value[3]};
}

/// out(b, q, h D + d) = the sum over levels l and points p of weights(b, q, h, l, p) times the
/// bilinear sample of value(b, level l, h, d) at locations(b, q, h, l, p).
template <class Real>
struct deformable_attention_op : operator_base<schedule::tuned> {
  using real = Real;
  static constexpr const char* name = "multi_scale_deformable_attn";
  static constexpr int max_levels = 8;
  static constexpr int64_t max_count = 1 << 30;  // of pixels, and of a head's points
  static constexpr bool fuses(int argument) { return argument > 0; }
  static constexpr bool fuses_upstream = true;

  struct level {
    int64_t first;  // of its pixels among the values
    grid_sample_op<Real> sampler;
  };
  level levels[max_levels];

  /// Calls visit(pixel, tap) for each tap of one point, whose (x, y) runs from 0 to 1. The tap's
  /// derivatives are by half of x and y.
  STRIDA_CALLS_EITHER_SIDE
  template <class Visit>
  STRIDA_HOST_DEVICE STRIDA_INLINE void for_each_tap(int64_t number, Real x, Real y,
                                                     const Visit& visit) const {
    const level& on = levels[number];
    on.sampler.template for_each_tap<2, int64_t>(
        2 * x - 1, 2 * y - 1, [&](const sample_tap<Real, int64_t>& tap) STRIDA_INLINE_LAMBDA {
          visit(on.first + tap.row * on.sampler.axes[0].length + tap.col, tap);
        });
  }

  template <class Value, class Locations, class Weights>
  STRIDA_HOST_DEVICE Real forward(const dims<3>& at, const Value& value, const Locations& locations,
                                  const Weights& weights) const {
    const int64_t head = at[2] / value.extent(3);
    Real sum = 0;
    for (int64_t l = 0; l < weights.extent(3); ++l) {
      for (int64_t p = 0; p < weights.extent(4); ++p) {
        const Real attention = weights(at[0], at[1], head, l, p);
        for_each_tap(l, locations(at[0], at[1], head, l, p, 0),
                     locations(at[0], at[1], head, l, p, 1), [&](int64_t pixel, const auto& tap) {
                       sum += attention * tap.weight *
                              value(at[0], pixel, head, at[2] % value.extent(3));
                     });
      }
    }
    return sum;
  }

  template <class Value, class Locations, class Weights, class DValue, class DLocations,
            class DWeights>
  STRIDA_HOST_DEVICE void backward(const dims<3>& at, Real upstream, const Value& value,
                                   const Locations& locations, const Weights& weights,
                                   const DValue& d_value, const DLocations& d_locations,
                                   const DWeights& d_weights) const {
    const int64_t head = at[2] / value.extent(3);
    for (int64_t l = 0; l < weights.extent(3); ++l) {
      for (int64_t p = 0; p < weights.extent(4); ++p) {
        const Real attention = weights(at[0], at[1], head, l, p);
        point_gradient gradient;
        for_each_tap(l, locations(at[0], at[1], head, l, p, 0),
                     locations(at[0], at[1], head, l, p, 1), [&](int64_t pixel, const auto& tap) {
                       const dims<4> element{at[0], pixel, head, at[2] % value.extent(3)};
                       d_value.add(element, upstream * attention * tap.weight);
                       gradient.add(tap, attention, upstream * value[element]);
                     });
        d_locations.add({at[0], at[1], head, l, p, 0}, gradient.x);
        d_locations.add({at[0], at[1], head, l, p, 1}, gradient.y);
        d_weights.add({at[0], at[1], head, l, p}, gradient.attention);
      }
    }
  }

  struct point_gradient {
    Real x = 0;
    Real y = 0;
    Real attention = 0;

    /// `product` is the upstream gradient times the value at the tap.
    STRIDA_HOST_DEVICE STRIDA_INLINE void add(const sample_tap<Real, int64_t>& tap, Real weight,
                                              Real product) {
      x += 2 * weight * product * tap.by_x;
      y += 2 * weight * product * tap.by_y;
      attention += product * tap.weight;
    }
  };
};

using attention_limits = deformable_attention_op<float>;

/// `Operator` with its levels, which must make up `value`.
template <class Operator>
Operator over_levels(const std::vector<dims<2>>& shapes, const dims<4>& value) {
  constexpr int max_levels = attention_limits::max_levels;
  Operator op{};
  if (std::ssize(shapes) > max_levels)
    fail(op.name, "level_shapes", join("at most ", max_levels, " levels"), shapes.size());
  int64_t total = 0;
  for (std::size_t l = 0; l < shapes.size(); ++l) {
    const dims<2> size = shapes[l];
    check_at_least(op.name, "level_shapes", size, 1);
    check_shape(op.name, "level_shapes", size);
    op.levels[l] = {total, {{}, {}, {{size[1], {}}, {size[0], {}}}}};
    total += product(size);
  }
  if (total >= attention_limits::max_count)
    fail(op.name, "level_shapes", "fewer than 2^30 pixels", total);
  if (value[1] != total)
    fail(op.name, "value", join("shape (B, ", total, ", heads, D), a row for each pixel"), value);
  return op;
}

inline void check_level_points(const char* name, const char* argument, int64_t count) {
  if (count < 0 || count >= attention_limits::max_count / attention_limits::max_levels)
    fail(name, argument, count < 0 ? "no negative count" : "fewer than 2^27 points on a level",
         count);
}

/// The levels have an axis of their own in the arrays of points, and so equally many points.
struct even_points {
  static constexpr int rank = 6;

  template <class Operator>
  Operator arrange(const Operator& op, int levels, const dims<4>& value, const dims<6>& at) const {
    if (at != dims<6>{value[0], at[1], value[2], levels, at[4], 2})
      fail(op.name, "locations",
           join("shape (", value[0], ", Q, ", value[2], ", ", levels, ", points, 2)"), at);
    check_level_points(op.name, "locations", at[4]);
    return op;
  }
};

/// One axis holds each level's `counts` points in turn.
struct listed_points {
  static constexpr int rank = 5;
  const std::vector<int64_t>& counts;

  template <class Operator>
  auto arrange(const Operator& op, int levels, const dims<4>& value, const dims<5>& at) const {
    if (std::ssize(counts) != levels)
      fail(op.name, "level_points", join(levels, " counts, one for each level"), counts.size());
    level_by_level_op<Operator, attention_limits::max_levels> each{{}, op, levels, {}};
    for (int l = 0; l < levels; ++l) {
      const int64_t count = counts[to_unsigned(l)];
      check_level_points(op.name, "level_points", count);
      each.first_point[l + 1] = each.first_point[l] + count;
    }
    const int64_t total = each.first_point[levels];
    if (at != dims<5>{value[0], at[1], value[2], total, 2})
      fail(op.name, "locations", join("shape (", value[0], ", Q, ", value[2], ", ", total, ", 2)"),
           at);
    return each;
  }
};

/// Attention, or with directions its tangent.
template <class Points, class Value, class Locations, class Weights, class... Directions>
auto make_attention(const std::vector<dims<2>>& level_shapes, const Points& layout, Value&& value,
                    Locations&& locations, Weights&& weights, Directions&&... directions) {
  constexpr int rank = Points::rank;
  static_assert(rank_of<Value> == 4 && rank_of<Locations> == rank && rank_of<Weights> == rank - 1 &&
                    ((rank_of<Directions> == rank) && ...),
                "strida::multi_scale_deformable_attn: the values have 4 axes, the locations 6 and "
                "the weights 5, or with level_points, 5 and 4");
  using real = real_t<Value, Locations, Weights, Directions...>;
  using plain = deformable_attention_op<real>;
  using kind = std::conditional_t<sizeof...(Directions) == 0, plain, attention_tangent_op<plain>>;
  const auto pixels = to_node_of_rank<4>(std::forward<Value>(value));
  const auto points = to_node_of_rank<rank>(std::forward<Locations>(locations));
  const auto attention = to_node_of_rank<rank - 1>(std::forward<Weights>(weights));
  const dims<4> in = pixels.shape();
  const dims<rank> at = points.shape();
  const auto op = layout.arrange(over_levels<kind>(level_shapes, in),
                                 static_cast<int>(level_shapes.size()), in, at);
  check_same_shape(op.name, "weights", attention.shape(), leading<rank - 1>(at));
  (check_same_shape(op.name, "direction", directions.shape(), at), ...);
  auto result = make_operation<value_t<Value>, real>(
      op, attention_shape<dims<3>>(in, at), pixels, points, attention,
      to_node_of_rank<rank>(std::forward<Directions>(directions))...);
  static_assert(
      sizeof...(Directions) < 2 || !carries_gradient<decltype(result)>,
      "strida::multi_scale_deformable_attn_tangent: with two directions it has no gradient");
  return result;
}

}  // namespace detail

/// Deformable DETR's attention. `value` (B, S, heads, D) holds the pixels of each level in turn,
/// and `level_shapes` gives each level's (H, W). `locations` is (B, Q, heads, levels, points, 2),
/// with (x, y) from 0 to 1, and `weights` is (B, Q, heads, levels, points). The result is (B, Q,
/// heads * D).
template <detail::expression Value, detail::expression Locations, detail::expression Weights>
auto multi_scale_deformable_attn(Value&& value, const std::vector<dims<2>>& level_shapes,
                                 Locations&& locations, Weights&& weights) {
  return detail::make_attention(level_shapes, detail::even_points{}, std::forward<Value>(value),
                                std::forward<Locations>(locations), std::forward<Weights>(weights));
}

/// D-FINE's form, where level l has level_points[l] points. `locations` (B, Q, heads, P, 2) and
/// `weights` (B, Q, heads, P) hold those of each level in turn. The rest is as in the other form.
template <detail::expression Value, detail::expression Locations, detail::expression Weights>
auto multi_scale_deformable_attn(Value&& value, const std::vector<dims<2>>& level_shapes,
                                 const std::vector<std::int64_t>& level_points,
                                 Locations&& locations, Weights&& weights) {
  return detail::make_attention(level_shapes, detail::listed_points{level_points},
                                std::forward<Value>(value), std::forward<Locations>(locations),
                                std::forward<Weights>(weights));
}

/// How fast `multi_scale_deformable_attn` changes as the locations move along a direction of their
/// shape. The result is (B, Q, heads * D), with gradients for all four arrays. With a second
/// direction it is how fast that changes, and has no gradient.
template <detail::expression Value, detail::expression Locations, detail::expression Weights,
          detail::expression... Directions>
  requires(sizeof...(Directions) == 1 || sizeof...(Directions) == 2)
auto multi_scale_deformable_attn_tangent(Value&& value, const std::vector<dims<2>>& level_shapes,
                                         Locations&& locations, Weights&& weights,
                                         Directions&&... directions) {
  return detail::make_attention(level_shapes, detail::even_points{}, std::forward<Value>(value),
                                std::forward<Locations>(locations), std::forward<Weights>(weights),
                                std::forward<Directions>(directions)...);
}

/// The tangent of D-FINE's form, whose directions are (B, Q, heads, P, 2) as its locations are. The
/// result is (B, Q, heads * D).
template <detail::expression Value, detail::expression Locations, detail::expression Weights,
          detail::expression... Directions>
  requires(sizeof...(Directions) == 1 || sizeof...(Directions) == 2)
auto multi_scale_deformable_attn_tangent(Value&& value, const std::vector<dims<2>>& level_shapes,
                                         const std::vector<std::int64_t>& level_points,
                                         Locations&& locations, Weights&& weights,
                                         Directions&&... directions) {
  return detail::make_attention(level_shapes, detail::listed_points{level_points},
                                std::forward<Value>(value), std::forward<Locations>(locations),
                                std::forward<Weights>(weights),
                                std::forward<Directions>(directions)...);
}

}  // namespace strida

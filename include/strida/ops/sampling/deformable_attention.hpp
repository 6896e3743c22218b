#pragma once

#include <strida/expr/custom.hpp>
#include <strida/ops/sampling/grid_sample.hpp>
#include <utility>
#include <vector>

namespace strida {
namespace detail {

/// out(b, q, h D + d) = the sum over levels l and points p of weights(b, q, h, l, p) times the
/// bilinear sample of value(b, level l, h, d) at locations(b, q, h, l, p).
template <class Real>
struct deformable_attention_op : tuned_operator {
  using real = Real;
  static constexpr const char* name = "multi_scale_deformable_attn";
  static constexpr int max_levels = 8;
  static constexpr int64_t max_count = 1 << 30;  // of pixels, and of a head's points
  static constexpr bool fuses(int argument) { return argument > 0; }

  struct level {
    int64_t first;  // of its pixels among the values
    grid_sample_op<Real> sampler;
  };
  level levels[max_levels];

  /// Calls visit(pixel, tap) for each tap of one point, whose (x, y) runs from 0 to 1. The tap's
  /// slopes are by half of x and y.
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

}  // namespace detail

/// Deformable DETR's attention. `value` (B, S, heads, D) holds the pixels of each level in turn,
/// and `level_shapes` gives each level's (H, W). `locations` is (B, Q, heads, levels, points, 2),
/// with (x, y) from 0 to 1, and `weights` is (B, Q, heads, levels, points). The result is (B, Q,
/// heads * D).
template <detail::expression Value, detail::expression Locations, detail::expression Weights>
auto multi_scale_deformable_attn(Value&& value, const std::vector<dims<2>>& level_shapes,
                                 Locations&& locations, Weights&& weights) {
  static_assert(detail::rank_of<Value> == 4 && detail::rank_of<Locations> == 6 &&
                    detail::rank_of<Weights> == 5,
                "strida::multi_scale_deformable_attn: the values have 4 axes, the locations 6 and "
                "the weights 5");
  using real = detail::real_t<Value, Locations, Weights>;
  using detail::join;
  const auto pixels = detail::to_node_of_rank<4>(std::forward<Value>(value));
  const auto points = detail::to_node_of_rank<6>(std::forward<Locations>(locations));
  const auto attention = detail::to_node_of_rank<5>(std::forward<Weights>(weights));
  const dims<4> in = pixels.shape();
  const dims<6> at = points.shape();
  const auto levels = static_cast<std::int64_t>(level_shapes.size());
  detail::deformable_attention_op<real> op{};
  if (levels > op.max_levels)
    detail::fail(op.name, "level_shapes", join("at most ", op.max_levels, " levels"), levels);
  std::int64_t total = 0;
  for (std::int64_t l = 0; l < levels; ++l) {
    const dims<2> size = level_shapes[l];
    detail::check_at_least(op.name, "level_shapes", size, 1);
    detail::check_shape(op.name, "level_shapes", size);
    op.levels[l] = {total, {{}, {{size[1], {}}, {size[0], {}}}}};
    total += detail::product(size);
  }
  if (total >= op.max_count) detail::fail(op.name, "level_shapes", "fewer than 2^30 pixels", total);
  if (in[1] != total)
    detail::fail(op.name, "value", join("shape (B, ", total, ", heads, D), a row for each pixel"),
                 in);
  if (at != dims<6>{in[0], at[1], in[2], levels, at[4], 2})
    detail::fail(op.name, "locations",
                 join("shape (", in[0], ", Q, ", in[2], ", ", levels, ", points, 2)"), at);
  if (at[4] >= op.max_count / op.max_levels)
    detail::fail(op.name, "locations", "fewer than 2^27 points on a level", at[4]);
  if (const dims<5> each{at[0], at[1], at[2], at[3], at[4]}; attention.shape() != each)
    detail::fail(op.name, "weights", join("shape ", each), attention.shape());
  return detail::make_operation<detail::value_t<Value>, real>(
      op, dims<3>{in[0], at[1], in[2] * in[3]}, pixels, points, attention);
}

}  // namespace strida

#include "cases/case.hpp"
#include "cases/sampling/coordinates.hpp"
#include "reference/attention.hpp"
#include "reference/tangents.hpp"

namespace test::cases {

using level_list = std::vector<strida::dims<2>>;

/// The levels and the three inputs of a call.
struct attended_points {
  level_list levels;
  shape sides;  ///< the same, in one list
  std::vector<operand> inputs;
  shape out;
  double terms;

  explicit attended_points(draw& d) : levels(d.option({0, 1, 2, 3, 8}, {9})) {
    index pixels = 0;
    for (auto& level : levels) {
      level = {d.pixels(5, 20), d.pixels(5, 20)};
      sides.insert(sides.end(), {level[0], level[1]});
      if (!d.found.giant) pixels += level[0] * level[1];
    }
    const shape value{d.extent(2, 2), d.found.giant ? giant_extent : d.agreeing(pixels),
                      d.extent(3, 4), d.extent(19, 16)};
    const shape weights{value[0], d.extent(9, 200), value[2], std::ssize(levels), d.extent(5, 4)};
    const shape locations{d.agreeing(value[0]), weights[1], d.agreeing(value[2]),
                          weights[3],           weights[4], d.agreeing(2)};
    terms = spread({weights[1], weights[3], weights[4], value[3]});
    array points = d.spoiled(d.multiples(locations, -0.3, 1.3, unit_of(d)), meaning::all);
    inputs = {differentiable(d.data(value)), differentiable(std::move(points)),
              differentiable(d.data(weights))};
    out = {value[0], weights[1], times(value[2], value[3])};
  }
};

/// An encoder has a query at each pixel, which samples up to 4 pixels from there on each level. A
/// decoder's query samples a random box, a fifth of the image a side.
struct sampling_locations {
  static constexpr index levels = 4, heads = fit(8), points = 4;

  strida::dims<2> shapes[levels];
  index queries;
  bool encoder;
  noise offset{-1, 1};
  noise centre{0.1F, 0.9F};

  STRIDA_HOST_DEVICE float operator()(index i) const {
    const int axis = i % 2 == 0 ? 1 : 0;
    const index query = i / (2 * points * levels * heads);
    if (!encoder) return centre(2 * query + axis) + 0.1F * offset(i);
    index pixel = query % queries;
    const strida::dims<2>* own = shapes;
    for (; pixel >= (*own)[0] * (*own)[1]; ++own) pixel -= (*own)[0] * (*own)[1];
    const index along = axis == 1 ? pixel % (*own)[1] : pixel / (*own)[1];
    return (static_cast<float>(along) + 0.5F) / static_cast<float>((*own)[axis]) +
           4 * offset(i) / static_cast<float>(shapes[i / (2 * points) % levels][axis]);
  }
};

/// Deformable DETR's attention on four levels. An encoder has 0 for `queries`.
template <class T>
job attending(const level_list& s, index batch, index queries, const runner& run) {
  index pixels = 0;
  for (const auto& level : s) pixels += level[0] * level[1];
  const index asked = queries > 0 ? queries : pixels;
  const shape value{batch, pixels, fit(8), fit(32)}, locations{batch, asked, fit(8), 4, 4, 2};
  return {{differentiable(random_values<T>(value)),
           differentiable(generated(
               locations, sampling_locations{{s[0], s[1], s[2], s[3]}, asked, queries == 0})),
           differentiable(random_values({batch, asked, fit(8), 4, 4}, 0, 0.125F))},
          {random_values<T>({batch, asked, value[2] * value[3]})},
          run,
          label_of(tuple_of(value), tuple_of(locations), s[0], s[1], s[2], s[3]),
          traffic::inputs_again};
}

/// Of an image of 800 x 1066 pixels.
inline level_list detr_levels() {
  return {{fit(100), fit(134)}, {fit(50), fit(67)}, {fit(25), fit(34)}, {fit(13), fit(17)}};
}

template <class T>
struct deformable_attention_case {
  static constexpr other_types also{.timed = true};

  static runner calling(const level_list& levels) {
    return [=](call& c) {
      c.both_ways(strida::multi_scale_deformable_attn(
          c.marked<4, T>(0), levels, c.marked<6, coordinate<T>>(1), c.marked<5, coordinate<T>>(2)));
    };
  }

  static problem drawn(draw& d) {
    const attended_points a(d);
    return {a.inputs,
            {{a.out}},
            calling(a.levels),
            [sides = a.sides](const arrays& in, const array& d_out) {
              const auto result =
                  reference::deformable_attention(in[0], sides, in[1], in[2], d_out);
              return arrays{result.out, result.d_value, result.d_locations, result.d_weights};
            },
            std::vector(4, a.terms)};
  }

  static void timed(jobs& list) {
    const auto time = [&](const std::string& name, index batch, index queries) {
      list.time("attention/" + name, {.scatters = true, .in_half = queries == 0},
                attending<T>(detr_levels(), on_gpu ? fit(batch) : 1, fit(queries),
                             calling(detr_levels())));
    };
    time("encoder", 2, 0);
    time("decoder_300", 8, 300);
    time("decoder_900", 8, 900);
    list.scale("multi_scale_deformable_attn", "H, Q", [](index t) {
      const level_list levels{{64 * t, 64}, {32 * t, 32}, {16 * t, 16}, {8 * t, 8}};
      job anywhere = attending<T>(levels, 2, 0, calling(levels));
      anywhere.inputs[1] = differentiable(random_values(anywhere.inputs[1].extents));
      return anywhere;
    });
  }
};

/// The derivative along a direction, in both passes, and then the derivative of that along a
/// second.
template <class T>
struct attention_tangent_case {
  static runner calling(const level_list& levels) {
    return [=](call& c) {
      c.both_ways(strida::multi_scale_deformable_attn_tangent(
          c.marked<4, T>(0), levels, c.marked<6, T>(1), c.marked<5, T>(2), c.marked<6, T>(3)));
      if constexpr (!is_timing)
        c.store(
            strida::multi_scale_deformable_attn_tangent(
                c.in<4, T>(0), levels, c.in<6, T>(1), c.in<5, T>(2), c.in<6, T>(3), c.in<6, T>(4)),
            1);
    };
  }

  static arrays expected(const arrays& in, const array& d_out, const level_list& levels) {
    arrays r{array(d_out.shape), array(d_out.shape), array(in[0].shape),
             array(in[1].shape), array(in[2].shape), array(in[1].shape)};
    const shape& all = in[2].shape;
    const index channels = in[0].shape[3];
    reference::for_each_index(
        {all[0], all[1], all[2], all[4]}, [&](index b, index q, index h, index p) {
          for (index l = 0, first = 0; l < all[3]; first += levels[l][0] * levels[l][1], ++l) {
            const index point = &in[2](b, q, h, l, p) - in[2].values.data();
            const double weight = in[2].values[point];
            // Locations run from 0 to 1 and a grid from -1, so each derivative doubles.
            const std::array<double, 3> at{2 * in[1].values[2 * point] - 1,
                                           2 * in[1].values[2 * point + 1] - 1};
            for (const auto& t : reference::moving_taps({}, at, &in[3].values[2 * point],
                                                        {levels[l][0], levels[l][1]})) {
              for (index c = 0; c < channels; ++c) {
                const double x = in[0](b, first + t.pixel, h, c), g = d_out(b, q, h * channels + c);
                r[0](b, q, h * channels + c) += 2 * weight * t.weight.slope * x;
                r[2](b, first + t.pixel, h, c) += 2 * weight * t.weight.slope * g;
                r[4].values[point] += 2 * t.weight.slope * x * g;
                for (index axis = 0, field = 2 * point; axis < 2; ++axis, ++field) {
                  r[1](b, q, h * channels + c) +=
                      4 * weight * t.slopes[axis].slope * in[4].values[field] * x;
                  r[3].values[field] += 4 * weight * t.slopes[axis].slope * x * g;
                  r[5].values[field] += 2 * weight * t.slopes[axis].value * x * g;
                }
              }
            }
          }
        });
    return r;
  }

  static problem drawn(draw& d) {
    attended_points a(d);
    const auto longest = static_cast<double>(a.sides.empty() ? 1 : std::ranges::max(a.sides));
    shape steps = a.inputs[1].contents.shape;
    const array second = direction_of(d, steps, longest);
    steps[1] = d.agreeing(steps[1]);
    a.inputs.insert(a.inputs.end(), {differentiable(direction_of(d, steps, longest)),
                                     {second, element::floating, false, true}});
    return {a.inputs,
            {{a.out}, {a.out}},
            calling(a.levels),
            [levels = a.levels](const arrays& in, const array& d_out) {
              return expected(in, d_out, levels);
            },
            std::vector(6, a.terms)};
  }

  /// Its GPU kernels keep arrays in local memory, which the benchmarks' build refuses.
  static void timed([[maybe_unused]] jobs& list) {
    if constexpr (!on_gpu) {
      job moved = attending<T>(detr_levels(), 1, fit(300), calling(detr_levels()));
      moved.inputs.push_back(moved.inputs[1]);
      list.time("attention_tangent/decoder_300", {}, moved);
    }
  }
};

STRIDA_CASE(deformable_attention, "deformable_attention");
STRIDA_CASE(attention_tangent, "attention_tangent attention_second_tangent");

}  // namespace test::cases

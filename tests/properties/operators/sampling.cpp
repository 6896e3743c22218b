// The operators that read images at computed positions.

#include <cmath>

#include "properties/draw.hpp"
#include "reference/attention.hpp"
#include "reference/expressions.hpp"
#include "reference/interpolate.hpp"

namespace test::properties {
namespace {

/// Coordinates that are multiples of this give exact pixel positions in float.
double unit_of(draw& d) { return d.is_wide() || d.rng.coin() ? 0x1p-2 : 0x1p-9; }

/// Planes or volumes.
template <int Axes>
problem sampled(draw& d) {
  constexpr int rank = Axes + 2;
  const strida::grid_sample_options options{d.choice<strida::interpolation>(Axes == 2 ? 3 : 2),
                                            d.choice<strida::padding>(3), d.flag()};
  shape input{d.extent(2, 2), d.extent(19, d.rng.among({1, 3, 20}))};
  shape grid{d.agreeing(input[0])};
  shape out = input;
  for (int axis = 0; axis < Axes; ++axis) {
    input.push_back(d.pixels(Axes == 2 ? 14 : 5, Axes == 2 ? 110 : 20));
    grid.push_back(d.extent(axis + 1 < Axes ? 3 : 21, Axes == 2 ? 130 : 25));
    out.push_back(grid.back());
  }
  grid.push_back(d.agreeing(Axes));
  const double reach = d.rng.among({0.8, 1.2, 4.0});
  const bool reflects = options.padding == strida::padding::reflection;
  operand points = differentiable(d.spoiled(d.multiples(grid, -reach, reach, unit_of(d)),
                                            reflects ? meaning::unless_huge : meaning::all));
  const double longest = static_cast<double>(*std::max_element(input.begin() + 2, input.end()));
  const reference::sampling how{static_cast<int>(options.mode), static_cast<int>(options.padding),
                                options.align_corners};
  return {{differentiable(d.data(input)), points},
          {{out}},
          [=](call& c) {
            c.both_ways(strida::grid_sample(c.marked<rank>(0), c.marked<rank>(1), options));
          },
          [=](const arrays& in, const array& d_out) {
            const auto result = (Axes == 2 ? reference::grid_sample(in[0], in[1], d_out, how)
                                           : reference::sample_volume(in[0], in[1], d_out, how));
            // As in PyTorch, an upstream NaN may spoil its point's gradient even outside the image.
            const array spoiled = unsqueeze(sum(d_out * 0, {1}), rank - 1);
            return arrays{result.out, result.d_input, where(spoiled, unspecified, result.d_grid)};
          },
          {1, spread({out.begin() + 2, out.end()}), longest * spread({input[1]})}};
}

problem attention(draw& d) {
  std::vector<strida::dims<2>> levels(d.option({0, 1, 2, 3, 8}, {9}));
  std::vector<index> sides;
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
  const double terms = spread({weights[1], weights[3], weights[4], value[3]});
  array points = d.spoiled(d.multiples(locations, -0.3, 1.3, unit_of(d)), meaning::all);
  return {{differentiable(d.data(value)), differentiable(std::move(points)),
           differentiable(d.data(weights))},
          {{{value[0], weights[1], times(value[2], value[3])}}},
          [=](call& c) {
            c.both_ways(strida::multi_scale_deformable_attn(c.marked<4>(0), levels, c.marked<6>(1),
                                                            c.marked<5>(2)));
          },
          [=](const arrays& in, const array& d_out) {
            const auto result = reference::deformable_attention(in[0], sides, in[1], in[2], d_out);
            return arrays{result.out, result.d_value, result.d_locations, result.d_weights};
          },
          {terms, terms, terms, terms}};
}

problem affine(draw& d) {
  const bool aligned = d.flag();
  const shape out{d.extent(3, 4), d.extent(9, 150), d.extent(21, 150), 2};
  const shape theta{out[0], d.agreeing(2), d.agreeing(3)};
  return {{differentiable(d.data(theta))},
          {{out}},
          [=](call& c) {
            c.both_ways(strida::affine_grid(c.marked<3>(0), {out[1], out[2]}, {aligned}));
          },
          [=](const arrays& in, const array& d_out) {
            const array centres = reference::affine_grid(array({1, 2, 3}, {1, 0, 0, 0, 1, 0}),
                                                         {out[1], out[2]}, aligned);
            arrays result{array(out), array(theta)};
            reference::for_each_index(out, [&](index n, index i, index j, index axis) {
              for (int k = 0; k < 3; ++k) {
                const double factor = k < 2 ? centres(0, i, j, k) : 1;
                result[0](n, i, j, axis) += in[0](n, axis, k) * factor;
                result[1](n, axis, k) += d_out(n, i, j, axis) * factor;
              }
            });
            return result;
          },
          {1, spread({out[1], out[2]})}};
}

template <int Axes>
struct resize {
  shape input, out;
  strida::resize_options<Axes> options;
  reference::resizing how;

  resize(draw& d, bool only_bicubic)
      : input{d.extent(2, 2), d.extent(10, d.rng.among({1, 3, 12}))} {
    using strida::resize_mode;
    const index large = Axes == 2 ? 200 : 25;
    for (int axis = 0; axis < Axes; ++axis)
      input.push_back(d.pixels(axis + 1 == Axes ? 30 : Axes == 2 ? 12 : 3, large));
    out = input;
    options.mode = only_bicubic ? resize_mode::bicubic : d.choice<resize_mode>(6);
    const bool blends =
        options.mode == resize_mode::bilinear || options.mode == resize_mode::bicubic;
    options.align_corners = blends ? d.flag() : d.breaks();
    options.antialias =
        options.mode == resize_mode::lanczos ? !d.breaks() : !only_bicubic && blends && d.flag();
    how = {static_cast<int>(options.mode), options.align_corners, options.antialias};
    for (int axis = 0; axis < Axes; ++axis) {
      if (d.rng.between(0, 5) > 0)
        out[2 + axis] = d.pixels(axis + 1 == Axes ? 35 : Axes == 2 ? 14 : 4, large * 13 / 10);
      options.size[axis] = out[2 + axis];
      const double fitting = (static_cast<double>(out[2 + axis]) + 0.3) /
                             std::max(static_cast<double>(input[2 + axis]), 1.0);
      const double scale = options.scales[axis] = how.scales[axis] = d.option(
          {0.0, 0.0, 0.0, 0.0, 0.0, fitting, fitting, d.rng.among({0.6, 2.0, 1e-30, 1e30})},
          {-1.0, double{NAN}, double{INFINITY}});
      // A filter beyond the image has weights that sum to nothing.
      d.found.vague = d.found.vague || (options.antialias && scale > 0 && scale != fitting);
    }
  }

  /// Positions are rounded, so the error grows with them.
  double conditioning() const {
    return 1 + static_cast<double>(*std::max_element(input.begin() + 2, input.end())) / 8;
  }

  problem both_ways(draw& d, const std::function<void(call&)>& run) const {
    return {{differentiable(d.data(input))},
            {{out}},
            run,
            [rule = how](const arrays& in, const array& d_out) {
              const auto result = reference::interpolate(in[0], d_out, rule);
              return arrays{result.out, result.d_input};
            },
            {conditioning(), conditioning() * spread({out.begin() + 2, out.end()})}};
  }
};

template <int Axes>
problem resized(draw& d) {
  const resize<Axes> r(d, false);
  return r.both_ways(d, [how = r.options](call& c) {
    c.both_ways(strida::interpolate(c.marked<Axes + 2>(0), how));
  });
}

problem upsampled(draw& d) {
  const resize<2> r(d, true);
  return r.both_ways(d, [how = r.options](call& c) {
    c.both_ways(strida::upsample_bicubic2d(
        c.marked<4>(0), {how.size, how.align_corners, {how.scales[0], how.scales[1]}}));
  });
}

problem resized_bytes(draw& d) {
  resize<2> r(d, false);
  // With no gradient to refuse, a giant image would be a real job.
  if (is_giant(r.input) && r.input[0] != 0 && r.input[1] != 0) r.input[0] = -1;
  return {{{d.multiples(r.input, 0, 255, 1), element::uint8, false, true}},
          {{r.out, element::uint8}},
          [how = r.options](call& c) {
            strida::assign(c.ex, c.out<4, std::uint8_t>(),
                           strida::interpolate(c.in<4, std::uint8_t>(0), how));
          },
          [=](const arrays& in, const array&) {
            return arrays{clamp(reference::interpolate(in[0], array(r.out), r.how).out, 0, 255)};
          },
          {0.5 + 255 * 4e-6 * r.conditioning()}};
}

}  // namespace

std::vector<generator> sampling_generators() {
  return {{"grid_sample", sampled<2>},
          {"grid_sample on volumes", sampled<3>},
          {"multi_scale_deformable_attn", attention},
          {"affine_grid", affine}};
}

std::vector<generator> resizing_generators() {
  return {{"interpolate", resized<2>},
          {"interpolate on volumes", resized<3>},
          {"upsample_bicubic2d", upsampled},
          {"interpolate on bytes", resized_bytes}};
}

}  // namespace test::properties

#include <cmath>

#include "cases/case.hpp"
#include "cases/sampling/coordinates.hpp"
#include "reference/expressions.hpp"
#include "reference/tangents.hpp"

namespace test::cases {

/// A grid of two or three coordinates: a turn of about three degrees with a ripple of a few pixels.
/// With a `zoom` of 2, three quarters of a plane's points are outside.
struct smooth_warp {
  int coordinates;
  index depth, rows, cols;
  float zoom = 1;
  float turn = 1;  ///< 0 leaves out the turn and the ripple

  STRIDA_HOST_DEVICE static float centre(index at, index extent) {
    return static_cast<float>(2 * (at % extent) + 1) / static_cast<float>(extent) - 1;
  }

  STRIDA_HOST_DEVICE float operator()(index i) const {
    const index point = i / coordinates;
    const float x = centre(point, cols);
    const float y = centre(point / cols, rows);
    const float z = centre(point / cols / rows, depth);
    const float moved[] = {0.97F * x + turn * (0.01F * sinf(9 * y) - 0.03F * y),
                           0.97F * y + turn * (0.01F * sinf(7 * x) + 0.09F * x),
                           0.97F * z + turn * (0.01F * sinf(5 * y) + 0.03F * x)};
    return zoom * moved[i % coordinates];
  }
};

/// The shapes, options and points of a call on planes or volumes.
struct sampled_points {
  strida::grid_sample_options options;
  reference::sampling how;
  shape input, out;
  operand grid;
  double longest;

  sampled_points(draw& d, int axes)
      : options{d.choice<strida::interpolation>(axes == 2 ? 3 : 2), d.choice<strida::padding>(3),
                d.flag()},
        how{static_cast<int>(options.mode), static_cast<int>(options.padding),
            options.align_corners},
        input{d.extent(2, 2), d.extent(19, d.rng.among({1, 3, 20}))},
        out(input) {
    shape points{d.agreeing(input[0])};
    for (int axis = 0; axis < axes; ++axis) {
      input.push_back(d.pixels(axes == 2 ? 14 : 5, axes == 2 ? 110 : 20));
      points.push_back(d.extent(axis + 1 < axes ? 3 : 21, axes == 2 ? 130 : 25));
      out.push_back(points.back());
    }
    points.push_back(d.agreeing(axes));
    const double reach = d.rng.among({0.8, 1.2, 4.0});
    const bool reflects = options.padding == strida::padding::reflection;
    grid = differentiable(d.spoiled(d.multiples(points, -reach, reach, unit_of(d)),
                                    reflects ? meaning::unless_huge : meaning::all));
    longest = static_cast<double>(*std::max_element(input.begin() + 2, input.end()));
  }
};

template <class T, int Axes>
struct sampling_grid {
  static constexpr int rank = Axes + 2;
  static constexpr other_types also{.timed = Axes == 2, .drawn = Axes == 2};

  static runner calling(const strida::grid_sample_options& options) {
    return [=](call& c) {
      c.both_ways(
          strida::grid_sample(c.marked<rank, T>(0), c.marked<rank, coordinate<T>>(1), options));
    };
  }

  static problem drawn(draw& d) {
    const sampled_points s(d, Axes);
    return {{differentiable(d.data(s.input)), s.grid},
            {{s.out}},
            calling(s.options),
            [how = s.how](const arrays& in, const array& d_out) {
              const auto result = reference::grid_sample(in[0], in[1], d_out, how);
              // As in PyTorch, an upstream NaN may spoil its point's gradient even outside the
              // image.
              const array spoiled = unsqueeze(sum(d_out * 0, {1}), rank - 1);
              return arrays{result.out, result.d_input, where(spoiled, unspecified, result.d_grid)};
            },
            {1, spread({s.out.begin() + 2, s.out.end()}), s.longest * spread({s.input[1]})}};
  }

  /// `zoom` is that of a smooth warp, with border padding if above 1, or 0 for random points.
  static job sampling(const shape& x, const shape& size, float zoom, bool channels_last = false) {
    shape points{x[0], Axes}, out{x[0], x[1]};
    points.insert(points.begin() + 1, size.begin(), size.end());
    out.insert(out.end(), size.begin(), size.end());
    const smooth_warp warp{Axes, Axes == 3 ? size[0] : 1, size[Axes - 2], size[Axes - 1], zoom};
    return {{differentiable(images<T>(x, channels_last)),
             differentiable(zoom > 0 ? generated(points, warp) : random_values(points, -1, 1))},
            {images<T>(out, channels_last)},
            calling({.padding = zoom > 1 ? strida::padding::border : strida::padding::zeros}),
            Axes == 2 ? label_of(tuple_of(x), tuple_of(size), zoom) : label_of(tuple_of(x)),
            traffic::inputs_again};
  }

  static void time_planes(jobs& list) {
    const auto time = [&](const std::string& name, const shape& x, const shape& size,
                          float zoom = 0) {
      for (const bool nhwc : {false, true}) {
        list.time("grid_sample/" + name + layout_name(nhwc),
                  {.scatters = true, .in_half = name == (nhwc ? "C128" : "1080p")},
                  sampling(fit(x), fit(size), zoom, nhwc));
      }
    };
    time("C128", {24, 128, 64, 176}, {24, 176});
    time("C64", {24, 64, 64, 176}, {24, 176});
    time("C37_odd", {24, 37, 61, 173}, {23, 171});
    time("C4", {24 * batch_scale, 4, 64, 176}, {24, 176});
    time("1080p", {batch_scale, 3, 1080, 1920}, {1080, 1920}, 1);
    time("C3_crowded", {batch_scale, 3, 512, 512}, {512, 512}, 2);
    time("C64_crowded", {batch_scale, 64, 128, 128}, {128, 128}, 2);
    if constexpr (!on_gpu && std::is_same_v<T, float>) {
      job tiny = sampling({2, 4, 3, 4}, {2, 3}, 0);
      tiny.run = [](call& c) {
        c.both_ways(strida::grid_sample(c.marked<4, T>(0), c.in<4, T>(1)));
      };
      list.time("tiny/grid_sample", {.type = ""}, a_thousand_times(tiny));
    }
    list.scale("grid_sample C128", "H, Ho", [](index t) {
      return sampling({24, 128, 64 * t, 176}, {24 * t, 176}, 0);
    });
    list.scale("grid_sample C4", "H, Ho", [](index t) {
      return sampling({24, 4, 64 * t, 176}, {24 * t, 176}, 0);
    });
    list.scale("grid_sample 1080p", "H, Ho", [](index t) { return level({1, 3, 1080 * t, 1920}); });
  }

  /// At the sizes of VoxelMorph's brain scans.
  static void time_volumes(jobs& list) {
    const auto time = [&](const std::string& name, const shape& x) {
      list.time(name, with_atomics,
                sampling(fit(x), fit({x[2], x[3], x[4]}), 1, name.ends_with("NDHWC")));
    };
    constexpr index batch = on_gpu ? 2 : 1;
    time("volume/C1/NCDHW", {batch, 1, 160, 192, 224});
    time("volume/C16/NCDHW", {batch, 16, 80, 96, 112});
    time("volume/C16/NDHWC", {batch, 16, 80, 96, 112});
    list.scale("volume C=1", "D, Do", [](index t) { return level({2, 1, 96 * t, 96, 96}); });
    list.scale("volume C=16", "D, Do", [](index t) { return level({2, 16, 48 * t, 48, 48}); });
  }

  /// A turn would cross more rows of a taller image, so the ten-times table only zooms.
  static job level(const shape& x) {
    job zoomed = sampling(x, {x.begin() + 2, x.end()}, 1);
    const smooth_warp warp{Axes, Axes == 3 ? x[2] : 1, x[Axes], x[Axes + 1], 1, 0};
    zoomed.inputs[1] = differentiable(generated(zoomed.inputs[1].extents, warp));
    return zoomed;
  }

  static void timed(jobs& list) {
    if constexpr (Axes == 2) {
      time_planes(list);
    } else {
      time_volumes(list);
    }
  }
};

/// The derivative along a direction, in both passes, and then the derivative of that along a
/// second.
template <class T, int Axes>
struct moving_grid {
  static constexpr int rank = Axes + 2;

  static runner calling(const strida::grid_sample_options& options) {
    return [=](call& c) {
      c.both_ways(strida::grid_sample_tangent(c.marked<rank, T>(0), c.marked<rank, T>(1),
                                              c.marked<rank, T>(2), options));
      if constexpr (!is_timing)
        c.store(strida::grid_sample_tangent(c.in<rank, T>(0), c.in<rank, T>(1), c.in<rank, T>(2),
                                            c.in<rank, T>(3), options),
                1);
    };
  }

  static arrays expected(const arrays& in, const array& d_out, const reference::sampling& how) {
    arrays r{array(d_out.shape), array(d_out.shape), array(in[0].shape), array(in[1].shape),
             array(in[1].shape)};
    const shape sides(in[0].shape.begin() + 2, in[0].shape.end());
    const index images = in[0].shape[0], channels = in[0].shape[1];
    if (images * channels == 0) return r;
    const index pixels = std::ssize(in[0].values) / images / channels,
                points = std::ssize(in[1].values) / images / Axes;
    for (index point = 0; point < images * points; ++point) {
      std::array<double, 3> at{};
      std::copy_n(&in[1].values[Axes * point], Axes, at.begin());
      for (const auto& t : moving_taps(how, at, &in[2].values[Axes * point], sides)) {
        for (index plane = point / points * channels, end = plane + channels; plane < end;
             ++plane) {
          const index from = plane * pixels + t.pixel, to = plane * points + point % points;
          const double x = in[0].values[from], g = d_out.values[to];
          r[0].values[to] += t.weight.slope * x;
          r[2].values[from] += t.weight.slope * g;
          for (index axis = 0, field = Axes * point; axis < Axes; ++axis, ++field) {
            r[1].values[to] += t.slopes[axis].slope * in[3].values[field] * x;
            r[3].values[field] += t.slopes[axis].slope * x * g;
            r[4].values[field] += t.slopes[axis].value * x * g;
          }
        }
      }
    }
    return r;
  }

  static problem drawn(draw& d) {
    sampled_points s(d, Axes);
    // An infinite point stays where it is when the judge asks whether a NaN has any weight.
    s.grid.may_repeat = false;
    shape steps = s.grid.contents.shape;
    const array direction = direction_of(d, steps, s.longest);
    steps[1] = d.agreeing(steps[1]);
    const double by_position = s.longest * spread({s.input[1]});
    return {
        {differentiable(d.data(s.input)),
         s.grid,
         differentiable(direction_of(d, steps, s.longest)),
         {direction, element::floating, false, true}},
        {{s.out}, {s.out}},
        calling(s.options),
        [how = s.how](const arrays& in, const array& d_out) { return expected(in, d_out, how); },
        {4, 16, 4 * spread({s.out.begin() + 2, s.out.end()}), 4 * by_position, by_position}};
  }

  /// Its GPU kernels keep arrays in local memory, which the benchmarks' build refuses.
  static void timed([[maybe_unused]] jobs& list) {
    if constexpr (!on_gpu) {
      const shape x = fit(Axes == 2 ? shape{1, 16, 128, 128} : shape{1, 16, 24, 24, 24});
      job moved = sampling_grid<T, Axes>::sampling(x, {x.begin() + 2, x.end()}, 1);
      moved.inputs.push_back(moved.inputs[1]);
      moved.run = calling({});
      list.time(Axes == 2 ? "grid_sample_tangent/planes" : "grid_sample_tangent/volumes", {},
                moved);
    }
  }
};

template <class T>
struct grid_sample_on_bytes_case {
  static runner calling(const strida::grid_sample_options& options) {
    return [=](call& c) {
      c.store(strida::grid_sample(c.in<4, std::uint8_t>(0), c.in<4, coordinate<T>>(1), options));
    };
  }

  static problem drawn(draw& d) {
    sampled_points s(d, 2);
    s.grid.has_gradient = false;
    // With no gradient to refuse, a giant image would be a real job.
    if (d.found.giant) s.input[0] = -1;
    return {
        {{d.multiples(s.input, 0, 255, 1), element::uint8, false, true}, s.grid},
        {{s.out, element::uint8}},
        calling(s.options),
        [how = s.how, out = s.out](const arrays& in, const array&) {
          return arrays{clamp(reference::grid_sample(in[0], in[1], array(out), how).out, 0, 255)};
        },
        {0.53}};
  }

  static void timed(jobs& list) {
    const shape frames = fit({batch_scale, 3, 1080, 1920});
    list.time(
        "warp_bytes/1080p/NHWC", {.backward = false, .type = "/uint8"},
        {{generated<std::uint8_t>(frames, noise{0, 255}, true),
          generated({frames[0], frames[2], frames[3], 2}, smooth_warp{2, 1, frames[2], frames[3]})},
         {images<std::uint8_t>(frames, true)},
         calling({})});
  }
};

STRIDA_CASE(grid_sample_on_bytes, "grid_sample");
STRIDA_CASE_OF(grid_sample, "grid_sample", sampling_grid<T, 2>);
STRIDA_CASE_OF(grid_sample_on_volumes, "grid_sample", sampling_grid<T, 3>);
STRIDA_CASE_OF(grid_sample_tangent, "grid_sample_tangent grid_sample_second_tangent",
               moving_grid<T, 2>);
STRIDA_CASE_OF(grid_sample_tangent_on_volumes, "grid_sample_tangent grid_sample_second_tangent",
               moving_grid<T, 3>);

}  // namespace test::cases

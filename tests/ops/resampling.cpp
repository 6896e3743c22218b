// interpolate, grid_sample on volumes, and deformable attention.

#include "reference/resampling.hpp"

#include <cmath>
#include <cstdint>

#include "support/checks.hpp"

namespace test::resampling_cases {
namespace {

using strida::resize_mode;
using strida::with_grad;

TEST_CASE("interpolate: every mode, over random shapes and strides") {
  random rng(1);
  for (int trial = 0; trial < 96; ++trial) {
    CAPTURE(trial);
    const int mode = trial % 4;
    const std::vector<index> shape{rng.between(1, 2), rng.among({1, 3, 9}), rng.between(1, 40),
                                   rng.among({rng.between(1, 40), index{150}})};
    const strida::dims<2> size{rng.among({shape[2], rng.between(1, 50)}), rng.between(1, 70)};
    const reference::resizing how{mode, mode > 1 && rng.coin(), mode > 1 && rng.coin()};
    const array input = rounded_to<float>(rng.uniform(shape, 0, 1));
    const array d_out =
        rounded_to<float>(rng.uniform({shape[0], shape[1], size[0], size[1]}, -1, 1));
    const auto expected = reference::interpolate(input, d_out, how);
    // Coordinates are rounded to float, so the error grows with them.
    const double coordinates = 1 + static_cast<double>(std::max(shape[2], shape[3])) / 8;
    for_each_executor([&](executor& ex) {
      const auto got = run_unary<float, 4>(ex, input, d_out, any_layouts(rng), [&](const auto& x) {
        return strida::interpolate(x, {.size = size,
                                       .mode = resize_mode{mode},
                                       .align_corners = how.align,
                                       .antialias = how.antialias});
      });
      check_close(got.out, expected.out, tolerance_for<float>(coordinates));
      check_close(got.d_input, expected.d_input,
                  tolerance_for<float>(coordinates * (1 + largest(expected.d_input))));
    });
  }
}

/// Rows long enough for several tiles, shrunk strongly and enlarged, in both usual layouts.
template <class Check>
void for_each_long_resize(const Check& check) {
  for (int trial = 0; trial < 24; ++trial) {
    CAPTURE(trial);
    const bool shrinks = trial % 2 == 0;
    check(std::vector<index>{1, 3, shrinks ? 37 : 5, shrinks ? 1101 : 403},
          shrinks ? strida::dims<2>{5, 203} : strida::dims<2>{9, 1109},
          reference::resizing{trial / 2 % 4, false, trial >= 20},
          arrangement(trial / 8 == 1 ? layout::channels_last : layout::row_major));
  }
}

TEST_CASE("interpolate: long rows, and NaN reaches only the outputs that read it" * large()) {
  random rng(5);
  for_each_long_resize([&](const std::vector<index>& shape, const strida::dims<2>& size,
                           const reference::resizing& how, const arrangement& arrange) {
    array input = rounded_to<float>(rng.uniform(shape, 0, 1));
    for (int i = 0; i < 40 && how.mode < 2; ++i)
      input.values[rng.between(0, shape[2] * shape[3] - 1)] = NAN;
    const array d_out = rounded_to<float>(rng.uniform({1, 3, size[0], size[1]}, -1, 1));
    const auto expected = reference::interpolate(input, d_out, how);
    const double coordinates = static_cast<double>(shape[3]) / 8;
    for_each_executor([&](executor& ex) {
      const auto got = run_unary<float, 4>(ex, input, d_out, arrange, [&](const auto& x) {
        return strida::interpolate(
            x, {.size = size, .mode = resize_mode{how.mode}, .antialias = how.antialias});
      });
      check_close(got.out, expected.out, tolerance_for<float>(coordinates));
      check_close(got.d_input, expected.d_input,
                  tolerance_for<float>(coordinates * (1 + largest(expected.d_input))));
    });
  });
}

TEST_CASE("interpolate: long rows of 8-bit pixels" * large()) {
  random rng(6);
  for_each_long_resize([&](const std::vector<index>& shape, const strida::dims<2>& size,
                           const reference::resizing& how, const arrangement& arrange) {
    const array input = rng.multiples(shape, 64, 192, 1);
    const array expected = reference::interpolate(input, blank({1, 3, size[0], size[1]}), how).out;
    for_each_executor([&](executor& ex) {
      const placed<std::uint8_t, 4> pixels(ex, input, arrange(shape));
      // Half a level for the rounding, and a little for coordinates in float.
      check_close(values_of(ex, strida::interpolate(pixels.view, {.size = size,
                                                                  .mode = resize_mode{how.mode},
                                                                  .antialias = how.antialias})),
                  expected, {0, 0.53});
    });
  });
}

TEST_CASE("interpolate: 8-bit pixels are rounded once, and saturate") {
  for_each_executor([](executor& ex) {
    const placed<std::uint8_t, 4> row(ex, array({1, 1, 1, 2}, {0, 255}));
    check_values(values_of(ex, strida::interpolate(row.view, {{1, 4}, resize_mode::bicubic})),
                 {0, 58, 197, 255});
    check_values(values_of(ex, strida::interpolate(row.view, {{1, 4}, resize_mode::bilinear})),
                 {0, 64, 191, 255});
    // Any scale is safe, though no caller would give these.
    for (const double scale : {1e-30, 1e30})
      CHECK(
          values_of(ex, strida::interpolate(
                            row.view, {{2, 3}, resize_mode::bicubic, false, {scale, scale}, true}))
              .values.size() == 6);
    check_error(
        [&] {
          strida::interpolate(row.view, {.size = {1, 4}, .antialias = true});
        },
        {"interpolate", "bilinear or bicubic"});
    check_error(
        [&] {
          strida::interpolate(row.view, {{1, 4}, resize_mode{4}});
        },
        {"mode", "nearest, nearest_exact"});
  });
}

reference::grid_sample_result sample_volume(executor& ex, const array& input, const array& grid,
                                            const array& d_out, const reference::sampling& how,
                                            const arrangement& arrange) {
  const placed<float, 5> points(ex, grid, arrange(grid.shape)),
      d_points(ex, blank(grid.shape), arrange(grid.shape));
  const auto [out, d_input] = run_unary<float, 5>(ex, input, d_out, arrange, [&](const auto& x) {
    return strida::grid_sample(
        x, with_grad(points.view, d_points.view),
        {strida::interpolation{how.mode}, strida::padding{how.padding}, how.align});
  });
  return {out, d_input, d_points.read()};
}

TEST_CASE(
    "grid_sample on volumes: random shapes, strides and options, with coordinates that are not "
    "finite") {
  random rng(2);
  for (int trial = 0; trial < 72; ++trial) {
    CAPTURE(trial);
    const reference::sampling how{trial % 2, trial / 2 % 3, trial / 6 % 2 == 1};
    const array input =
        rounded_to<float>(rng.uniform({rng.between(1, 2), rng.among({1, 2, 3, 8, 11}),
                                       rng.between(1, 6), rng.between(1, 7), rng.between(1, 9)},
                                      0, 1));
    array grid = rng.multiples(
        {input.shape[0], rng.between(1, 3), rng.between(1, 4), rng.among({1, 5, 37, 150}), 3}, -1.3,
        1.3, 0x1p-8);
    if (trial % 5 == 0) grid.values[trial % 3] = rng.among({NAN, INFINITY, -INFINITY});
    const array d_out = rounded_to<float>(rng.uniform(
        {input.shape[0], input.shape[1], grid.shape[1], grid.shape[2], grid.shape[3]}, -1, 1));
    const auto expected = reference::sample_volume(input, grid, d_out, how);
    for_each_executor([&](executor& ex) {
      const auto got = sample_volume(ex, input, grid, d_out, how, any_layouts(rng));
      check_close(got.out, expected.out, tolerance_for<float>(1));
      check_close(got.d_input, expected.d_input,
                  tolerance_for<float>(std::sqrt(grid.values.size())));
      check_close(got.d_grid, expected.d_grid, tolerance_for<float>(20));
    });
  }
}

TEST_CASE("grid_sample on volumes: determinism and bad arguments") {
  random rng(3);
  const array input = rng.uniform({1, 17, 4, 5, 6}, 0, 1);
  const array grid = rng.uniform({1, 9, 20, 20, 3}, -1, 1);
  const array d_out = rng.uniform({1, 17, 9, 20, 20}, -1, 1);
  check_deterministic([&](executor& ex) {
    const auto got = sample_volume(ex, input, grid, d_out, {}, layout::row_major);
    return std::vector{got.out, got.d_input, got.d_grid};
  });
  const auto volume = strida::full({1, 1, 2, 2, 2}, 0);
  check_error([&] { strida::grid_sample(volume, volume); }, {"grid", "(1, Do, Ho, Wo, 3)"});
  check_error(
      [&] {
        strida::grid_sample(volume, strida::identity_grid({2, 2, 2}),
                            {strida::interpolation::bicubic});
      },
      {"mode", "volume"});
}

TEST_CASE("multi_scale_deformable_attn: values and all three gradients") {
  random rng(4);
  for (const auto& s :
       std::vector<std::vector<index>>{{2, 3, 2, 3, 2},
                                       {1, 2, 1, 8, 11},
                                       {1, 70, 1, 1, 1},
                                       {1, 9, 1, 8, 60},
                                       {1, 2, 2, 2, 0}}) {  // B, Q, heads, D, points
    CAPTURE(s[1]);
    const array value = rounded_to<float>(rng.uniform({s[0], 14, s[2], s[3]}, -1, 1));
    const array locations =
        rounded_to<float>(rng.uniform({s[0], s[1], s[2], 2, s[4], 2}, -0.2, 1.2));
    const array weights = rounded_to<float>(rng.uniform({s[0], s[1], s[2], 2, s[4]}, 0, 1));
    const array d_out = rounded_to<float>(rng.uniform({s[0], s[1], s[2] * s[3]}, -1, 1));
    const auto attend = [&](const array& v, const array& l, const array& w) {
      return reference::deformable_attention(v, {3, 4, 2, 1}, l, w, d_out);
    };
    const auto expected = attend(value, locations, weights);
    if (s[1] == 3) {
      check_adjoint(value, expected.out, d_out, expected.d_value);
      check_adjoint(weights, expected.out, d_out, expected.d_weights);
      check_finite_differences(
          [&](const array& l) { return dot(attend(value, l, weights).out, d_out); }, locations,
          expected.d_locations);
    }
    for_each_executor([&](executor& ex) {
      const placed<float, 6> l(ex, locations, rng), dl(ex, blank(locations.shape), rng);
      const placed<float, 5> w(ex, weights, rng), dw(ex, blank(weights.shape), rng);
      const auto got =
          run_unary<float, 4, 3>(ex, value, d_out, any_layouts(rng), [&](const auto& v) {
            return strida::multi_scale_deformable_attn(
                v, {{3, 4}, {2, 1}}, with_grad(l.view, dl.view), with_grad(w.view, dw.view));
          });
      check_close(got.out, expected.out, tolerance_for<float>(2));
      check_close(got.d_input, expected.d_value, tolerance_for<float>(4));
      check_close(dl.read(), expected.d_locations, tolerance_for<float>(10));
      check_close(dw.read(), expected.d_weights, tolerance_for<float>(2));
    });
  }
}

TEST_CASE("multi_scale_deformable_attn: bad arguments") {
  const auto attend = [](const std::vector<strida::dims<2>>& levels, int heads, int points) {
    return [=] {
      strida::multi_scale_deformable_attn(strida::full({1, 6, 2, 4}, 0), levels,
                                          strida::full({1, 5, heads, 1, 3, 2}, 0),
                                          strida::full({1, 5, 2, 1, points}, 0));
    };
  };
  check_error(attend({{2, 2}}, 2, 3), {"value", "(B, 4, heads, D)"});
  check_error(attend({{2, 3}}, 1, 3), {"locations", "(1, Q, 2, 1, points, 2)"});
  check_error(attend({{2, 3}}, 2, 4), {"weights", "(1, 5, 2, 1, 3)"});
  check_error(attend(std::vector<strida::dims<2>>(9, {1, 1}), 2, 3), {"at most 8 levels"});
  check_error(attend({{1 << 15, 1 << 15}}, 2, 3), {"fewer than 2^30 pixels"});
}

}  // namespace
}  // namespace test::resampling_cases

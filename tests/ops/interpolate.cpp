#include "reference/interpolate.hpp"

#include <cmath>
#include <cstdint>

#include "support/checks.hpp"

namespace test::interpolate_cases {
namespace {

using strida::resize_mode;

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

}  // namespace
}  // namespace test::interpolate_cases

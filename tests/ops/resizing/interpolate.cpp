#include "reference/interpolate.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "support/checks.hpp"

namespace test::interpolate_cases {
namespace {

using strida::resize_mode;

TEST_CASE("interpolate: lines, in every mode") {
  random rng(7);
  for (int trial = 0; trial < 48; ++trial) {
    CAPTURE(trial);
    const int mode = trial % 6;
    const bool blends =
        mode == reference::resizing::bilinear || mode == reference::resizing::bicubic;
    const reference::resizing how{mode, blends && rng.coin(),
                                  blends ? rng.coin() : mode == reference::resizing::lanczos};
    const index images = rng.between(1, 3), channels = rng.among({1, 2, 9});
    const array input =
        rounded_to<float>(rng.uniform({images, channels, rng.between(1, 90)}, 0, 1));
    const array d_out =
        rounded_to<float>(rng.uniform({images, channels, rng.between(1, 90)}, -1, 1));
    const auto expected = reference::interpolate(input, d_out, how);
    // Coordinates are rounded to float, so the error grows with them.
    const double coordinates = 1 + static_cast<double>(input.shape[2]) / 8;
    for_each_executor([&](executor& ex) {
      const auto got = run_unary<float, 3>(ex, input, d_out, any_layouts(rng), [&](const auto& x) {
        return strida::interpolate(
            x, {d_out.shape[2], resize_mode{mode}, how.align, {}, how.antialias});
      });
      check_close(got.out, expected.out, tolerance_for<float>(coordinates));
      check_close(got.d_input, expected.d_input,
                  tolerance_for<float>(coordinates * (1 + largest(expected.d_input))));
    });
  }
}

TEST_CASE("interpolate: PyTorch's answers for area and lanczos") {
  executor ex;
  const placed<float, 3> line(ex, array({1, 1, 5}, {0, 1, 4, 9, 16}));
  check_values(values_of(ex, strida::interpolate(line.view, {3, resize_mode::area})),
               {0.5, 4.6666667, 12.5}, {1e-6});
  check_values(
      values_of(ex, strida::interpolate(
                        line.view, {.size = 3, .mode = resize_mode::lanczos, .antialias = true})),
      {0.103288, 4.000000, 13.530499}, {1e-5});
}

TEST_CASE("interpolate: arithmetic fuses on both sides of a volume") {
  for_each_executor([](executor& ex) {
    const array ramp({2, 1, 2, 1, 1}, {0, 4, 8, 12});
    const placed<float, 5> x(ex, ramp), dx(ex, array(ramp.shape, 1));
    const auto marked = strida::with_grad(x.view, dx.view, strida::accumulate);
    const auto shifted = strida::interpolate(marked + 1, {{4, 1, 1}, resize_mode::trilinear}) -
                         strida::slice(x.view, 2, 0, 1);
    check_values(values_of(ex, shifted), {1, 2, 4, 5, 1, 2, 4, 5});
    strida::backward(ex, shifted);
    check_values(dx.read(), {3, 3, 3, 3});
  });
}

TEST_CASE("interpolate: bad arguments") {
  const auto resize = [](index width, const strida::resize_options<1>& options) {
    return [=] { strida::interpolate(strida::full({1, 1, width}, 0), options); };
  };
  check_error(resize(0, {2}), {"input", "W > 0"});
  check_error(resize(2, {0}), {"size", "at least 1"});
  check_error(resize(2, {2, resize_mode{6}}), {"mode", "nearest, nearest_exact", "lanczos"});
  check_error(resize(2, {.size = 2, .antialias = true}), {"interpolate", "bilinear or bicubic"});
  check_error(resize(2, {2, resize_mode::area, true}), {"bilinear or bicubic", "area"});
  check_error(resize(2, {2, resize_mode::lanczos}), {"antialias", "lanczos"});
  check_error(resize(2, {2, resize_mode::lanczos, true, {}, true}), {"align_corners", "lanczos"});
  check_error(resize(1LL << 32, {1LL << 32, resize_mode::area}), {"size", "2^62"});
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

TEST_CASE("interpolate: interleaved pixels, a few shrunk and many repeated") {
  random rng(8);
  for (int trial = 0; trial < 24; ++trial) {
    CAPTURE(trial);
    const int mode = trial % 4;
    const bool blends = mode >= reference::resizing::bilinear;
    const reference::resizing how{mode, blends && rng.coin(), false};
    const index rows = rng.between(8, 19), cols = rng.between(2, 12);
    const std::vector<index> shape{2, blends ? 2 + trial % 3 : rng.among({16, 21, 40}),
                                   blends ? rows + rng.among({0, 3, 30}) : rng.between(1, 9),
                                   blends ? 4 * cols + rng.between(1, 9) : rng.between(1, 9)};
    const array input = rounded_to<float>(rng.uniform(shape, 0, 1));
    const array expected = reference::interpolate(input, blank({2, shape[1], rows, cols}), how).out;
    for_each_executor([&](executor& ex) {
      const placed<float, 4> pixels(ex, input, layout::channels_last(shape));
      const placed<float, 4> out(ex, blank(expected.shape), layout::channels_last(expected.shape));
      assign(ex, out.view,
             strida::interpolate(pixels.view, {{rows, cols}, resize_mode{mode}, how.align}));
      check_close(values_of(ex, out.view), expected, tolerance_for<float>(8));
    });
  }
}

TEST_CASE("interpolate: wide planes, shrunk strongly" * large()) {
  random rng(9);
  const array input = rounded_to<float>(rng.uniform({2, 3, 23, 1101}, 0, 1));
  for (const bool align : {false, true}) {
    CAPTURE(align);
    const reference::resizing how{reference::resizing::bilinear, align, false};
    const array expected = reference::interpolate(input, blank({2, 3, 10, 203}), how).out;
    for_each_executor([&](executor& ex) {
      const placed<float, 4> planes(ex, input, layout::row_major(input.shape));
      check_close(values_of(ex, strida::interpolate(planes.view,
                                                    {{10, 203}, resize_mode::bilinear, align})),
                  expected, tolerance_for<float>(1101.0 / 8));
    });
  }
}

TEST_CASE("interpolate: long rows of 8-bit pixels" * large()) {
  random rng(6);
  for_each_long_resize([&](const std::vector<index>& shape, const strida::dims<2>& size,
                           const reference::resizing& how, const arrangement& arrange) {
    const array input = rng.multiples(shape, 64, 192, 1);
    const array expected = reference::interpolate(input, blank({1, 3, size[0], size[1]}), how).out;
    for_each_executor([&](executor& ex) {
      const placed<std::uint8_t, 4> pixels(ex, input, arrange(shape));
      check_close(values_of(ex, strida::interpolate(pixels.view, {.size = size,
                                                                  .mode = resize_mode{how.mode},
                                                                  .antialias = how.antialias})),
                  expected, {1});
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
  });
}

}  // namespace
}  // namespace test::interpolate_cases

#include <cmath>
#include <limits>

#include "reference/sampling.hpp"
#include "support/checks.hpp"

namespace test::grid_sample_cases {
namespace {

using strida::grid_sample_options;
using strida::interpolation;
using strida::padding;

constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

struct problem {
  array input, grid, d_out;
  grid_sample_options options;

  reference::grid_sample_result expected() const {
    return reference::grid_sample(
        input, grid, d_out,
        {static_cast<int>(options.mode), static_cast<int>(options.padding), options.align_corners});
  }
};

template <class T, class G = T>
problem make_problem(random& rng, const std::vector<index>& input, index rows, index cols,
                     grid_sample_options options, double reach = 1, double unit = 0x1p-14) {
  return {rounded_to<T>(rng.uniform(input, 0, 1)),
          rounded_to<G>(rng.multiples({input[0], rows, cols, 2}, -reach, reach, unit)),
          rounded_to<T>(rng.uniform({input[0], input[1], rows, cols}, -1, 1)), options};
}

template <class T, class G = T>
reference::grid_sample_result run(executor& ex, const problem& p,
                                  const arrangement& images = layout::row_major,
                                  const arrangement& grids = layout::row_major) {
  const placed<G, 4> grid(ex, p.grid, grids(p.grid.shape));
  const placed<G, 4> d_grid(ex, blank(p.grid.shape), grids(p.grid.shape));
  const auto [out, d_input] = run_unary<T, 4>(ex, p.input, p.d_out, images, [&](const auto& input) {
    return strida::grid_sample(input, strida::with_grad(grid.view, d_grid.view), p.options);
  });
  return {out, d_input, d_grid.read()};
}

template <class T, class G = T>
void check_results(const problem& p, const reference::grid_sample_result& got,
                   const reference::grid_sample_result& expected) {
  const auto& in = p.input.shape;
  const auto points = static_cast<double>(p.grid.shape[1] * p.grid.shape[2]);
  check_close(got.out, expected.out, tolerance_for<T>(1));
  check_close(got.d_input, expected.d_input, tolerance_for<T>(std::sqrt(points)));
  check_close(got.d_grid, expected.d_grid,
              tolerance_for<G>(static_cast<double>(std::max(in[2], in[3])) * std::sqrt(in[1])));
}

grid_sample_options all_options(index number) {
  return {static_cast<interpolation>(number % 3), static_cast<padding>(number / 3 % 3),
          number / 9 % 2 == 1};
}

TEST_CASE("grid_sample: required cases" * large()) {
  random rng(1);
  for (const grid_sample_options options :
       {grid_sample_options{}, {.align_corners = true}, {.padding = padding::border}}) {
    for (const index channels : {0, 4, 64, 128}) {
      CAPTURE(channels);
      const problem p =
          channels == 0
              ? make_problem<float>(rng, {2, 4, 3, 4}, 2, 3, options)
              : make_problem<float>(rng, {emulated ? 1 : 24, channels, 64, 176}, 24, 176, options);
      const auto expected = p.expected();
      for_each_executor([&](executor& ex) {
        check_results<float>(
            p, run<float>(ex, p, options.align_corners ? layout::channels_last : layout::row_major),
            expected);
      });
    }
  }
}

TEST_CASE("grid_sample: half data with a float grid") {
  using T = strida::half;
  using G = float;
  for_each_executor([](executor& ex) {
    random rng(2);
    for (index trial = 0; trial < 180; ++trial) {
      CAPTURE(trial);
      const std::vector<index> input{rng.between(1, 2),
                                     rng.among({1, 2, 3, 4, 5, 7, 8, 9, 16, 19, 37}),
                                     rng.between(1, 20), rng.between(1, 20)};
      const index rows = rng.between(1, 9);
      const index cols = rng.between(1, 40);
      const double reach = rng.among({0.7, 1.2, 4.0});
      const problem p = make_problem<T, G>(rng, input, rows, cols, all_options(trial), reach,
                                           rng.among({0x1p-3, 0x1p-10}));
      check_results<T, G>(p, run<T, G>(ex, p, any_layouts(rng), any_layouts(rng)), p.expected());
    }
  });
}

TEST_CASE("grid_sample: large planes, long rows and many channels" * large()) {
  random rng(3);
  const std::vector<std::vector<index>> shapes{{1, 3, 300, 400, 70, 1100},
                                               {1, 1, 500, 300, 300, 200},
                                               {1, 9, 400, 400, 20, 30},
                                               {1, 530, 20, 30, 9, 11},
                                               {1, 40, 100, 90, 50, 60}};
  index trial = 0;
  for (const auto& s : shapes) {
    for (const arrangement arrange : {layout::row_major, layout::channels_last}) {
      CAPTURE(trial);
      problem p = make_problem<float>(rng, {s[0], s[1], s[2], s[3]}, s[4], s[5],
                                      all_options(5 * trial++), 1.1, 0x1p-12);
      // A smooth warp lets backward work in narrow bands of rows.
      for (index i = 0; i < s[4] * s[5] && trial % 4 < 2; ++i) {
        p.grid.values[2 * i + 1] =
            std::round(4096 *
                       (2.1 * static_cast<double>(i) / static_cast<double>(s[4] * s[5]) - 1.05)) /
            4096;
      }
      const auto expected = p.expected();
      for_each_executor(
          [&](executor& ex) { check_results<float>(p, run<float>(ex, p, arrange), expected); });
      check_deterministic([&](executor& ex) {
        const auto got = run<float>(ex, p, arrange);
        return std::vector{got.out, got.d_input, got.d_grid};
      });
    }
  }
}

TEST_CASE("grid_sample: finite differences and the adjoint identity") {
  executor ex;
  random rng(4);
  for (index number = 0; number < 18; ++number) {
    CAPTURE(number);
    const problem p =
        make_problem<double>(rng, {1, 3, 4, 5}, 2, 3, all_options(number), 1.3, 0x1p-40);
    const auto got = run<double>(ex, p);
    const auto loss = [&](const array& input, const array& grid) {
      return reference::dot(run<double>(ex, {input, grid, p.d_out, p.options}).out, p.d_out);
    };
    check_adjoint(p.input, got.out, p.d_out, got.d_input);
    check_finite_differences([&](const array& x) { return loss(x, p.grid); }, p.input, got.d_input);
    check_finite_differences([&](const array& x) { return loss(p.input, x); }, p.grid, got.d_grid);
  }
}

TEST_CASE("grid_sample: non-finite coordinates") {
  for_each_executor([](executor& ex) {
    for (index number = 0; number < 36; ++number) {
      CAPTURE(number);
      const index channels = number < 18 ? 1 : 8;
      problem p{array({1, channels, 3, 3}),
                array({1, 1, 5, 2}, {inf, 0, 1e20, 0, nan, 0, 0, nan, 0, 0}),
                array({1, channels, 1, 5}, 1), all_options(number)};
      for (index i = 0; i < 9 * channels; ++i) p.input.values[i] = static_cast<double>(9 - i % 9);
      const auto got = run<float>(ex, p, layout::channels_last);
      const double far = p.options.padding == padding::border ? 4 : 0;
      // Reflection sends a finite coordinate to some pixel, however far it is.
      const double reflected = p.options.padding == padding::reflection ? got.out.values[1] : far;
      check_values(array({5}, {got.out.values.begin(), got.out.values.begin() + 5}),
                   {far, reflected, 0, 0, 5}, {1e-5});
      CHECK(std::isfinite(reflected));
      for (const int silent : {0, 4, 5, 6, 7}) CHECK(got.d_grid.values[silent] == 0);
      check_close(array({1}, reference::dot(got.d_input, p.input)),
                  array({1}, reference::dot(got.out, p.d_out)), {1e-3});
    }
  });
}

TEST_CASE("grid_sample: a non-finite pixel reaches only the points that read it") {
  for_each_executor([](executor& ex) {
    for (const index channels : {1, 3, 9}) {
      problem p{array({1, channels, 1, 3}, 2),
                array({1, 1, 3, 2}, {1, 0, 3, 0, -3, 0}),
                array({1, channels, 1, 3}, 1),
                {.align_corners = true}};
      for (index c = 0; c < channels; ++c) p.input(0, c, 0, 0) = p.input(0, c, 0, 1) = nan;
      const array out = run<float>(ex, p, layout::channels_last).out;
      for (index i = 0; i < 3 * channels; ++i) CHECK(out.values[i] == (i % 3 == 0 ? 2 : 0));
    }
  });
}

TEST_CASE("grid_sample: colliding gradients") {
  random rng(6);
  const problem p = make_problem<float>(rng, {1, 1, 2, 2}, 256, 256, {}, 0);
  const double quarter = reference::dot(p.d_out, array(p.d_out.shape, 0.25));
  check_deterministic([&](executor& ex) {
    const array d_input = run<float>(ex, p).d_input;
    check_close(d_input, array(p.input.shape, quarter), {2e-3});
    return std::vector{d_input};
  });
}

TEST_CASE("grid_sample: half coordinates are computed in float, and nearest ties go to even") {
  for_each_executor([](executor& ex) {
    const problem in_half{array({1, 1, 1, 3}, {0, 2048, 0}),
                          array({1, 1, 1, 2}, {2.0 / 3, 0}),
                          array({1, 1, 1, 1}),
                          {}};
    check_values(run<strida::half>(ex, in_half).out, {0.5});
    const problem ties{array({1, 1, 1, 3}, {10, 20, 30}),
                       array({1, 1, 2, 2}, {-0.5, 0, 0.5, 0}),
                       array({1, 1, 1, 2}),
                       {.mode = interpolation::nearest, .align_corners = true}};
    check_values(run<float>(ex, ties).out, {10, 30});
  });
}

TEST_CASE("grid_sample: bad arguments") {
  executor ex;
  const placed<float, 4> image(ex, array({2, 2, 2, 2}, 1));
  const placed<float, 4> grid(ex, array({2, 2, 2, 2}));
  check_error([&] { strida::grid_sample(image.view, grid.view.slice(0, 0, 1)); },
              {"grid_sample", "grid", "(2, Ho, Wo, 2)", "(1, 2, 2, 2)"});
  check_error([&] { strida::grid_sample(image.view, grid.view.slice(3, 0, 1)); },
              {"grid", "(2, 2, 2, 1)"});
  check_error([&] { strida::grid_sample(image.view.slice(2, 0, 0), grid.view); },
              {"input", "H > 0", "(2, 2, 0, 2)"});
  check_error([&] { strida::grid_sample(image.view, grid.view, {.mode = interpolation{3}}); },
              {"mode", "bilinear, nearest, bicubic", "got 3"});
  check_error([&] { strida::grid_sample(image.view, grid.view, {.padding = padding{-1}}); },
              {"padding", "zeros, border, reflection"});
  check_error([&] { strida::assign(ex, image.view, strida::grid_sample(image.view, grid.view)); },
              {"assign", "overlap"});
  check_close(image.read(), array({2, 2, 2, 2}, 1));
}

TEST_CASE("grid_sample on volumes: determinism and bad arguments") {
  random rng(3);
  const array input = rng.uniform({1, 17, 4, 5, 6}, 0, 1);
  const array grid = rng.uniform({1, 9, 20, 20, 3}, -1, 1);
  const array d_out = rng.uniform({1, 17, 9, 20, 20}, -1, 1);
  check_deterministic([&](executor& ex) {
    const placed<float, 5> points(ex, grid), d_points(ex, blank(grid.shape));
    const auto got = run_unary<float, 5>(ex, input, d_out, layout::row_major, [&](const auto& x) {
      return strida::grid_sample(x, strida::with_grad(points.view, d_points.view));
    });
    return std::vector{got.out, got.d_input, d_points.read()};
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

}  // namespace
}  // namespace test::grid_sample_cases

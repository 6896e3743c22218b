#include <cmath>

#include "reference/sampling.hpp"
#include "support/checks.hpp"

namespace test::volumes_cases {
namespace {

using strida::with_grad;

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

}  // namespace
}  // namespace test::volumes_cases

#include <cmath>

#include "reference/segments.hpp"
#include "support/checks.hpp"

namespace test::segment_winners_cases {
namespace {

TEST_CASE("segments: one reduction gives the minima and their rows, which then give the gradient") {
  constexpr index rows = 1400, count = 9, channels = 11;
  random rng(2);
  array groups({rows}, 4);
  for (index row = 0; row < 30; ++row) groups(row) = static_cast<double>(row % 7);
  array values = rng.multiples({rows, channels}, -99, 99, 1);
  for (index row = 0; row < rows; ++row) {
    values(row, 0) = row % 2 == 0 ? NAN : INFINITY;
    values(row, 1) = row == 1390 ? 5 : NAN;
  }
  const array d_out = rng.multiples({count, channels}, -2, 2, 1);
  const auto expected =
      reference::reduce_segments(values, groups, d_out, reference::reduction::min);
  for_each_executor([&](executor& ex) {
    const auto kept = strida::make_segments(ex, placed<std::int32_t, 1>(ex, groups).view, count);
    const auto given = strida::eval(ex, placed<float, 2>(ex, values).view);
    auto minima = strida::empty<float>(ex, {count, channels});
    auto positions = strida::empty<std::int64_t>(ex, {count, channels});
    strida::detail::segment_winners(ex, minima.view(), positions.view(), given.view(), kept.lists(),
                                    true);
    check_close(values_of(ex, minima.view()), expected.out);
    check_close(values_of(ex, positions.view()), expected.positions);
    const auto picked =
        run_unary<float, 2>(ex, values, d_out, any_layouts(rng), [&](const auto& x) {
          return strida::detail::segment_pick(x, std::as_const(positions).view(), kept.lists());
        });
    check_close(picked.out, expected.out);
    check_close(picked.d_input, expected.d_values);
  });
}

}  // namespace
}  // namespace test::segment_winners_cases

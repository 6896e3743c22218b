#include <cmath>

#include "support/checks.hpp"

namespace test::sort_cases {
namespace {

TEST_CASE("sort: ties, NaN and the gradient") {
  for_each_executor([](executor& ex) {
    const array x({7, 1}, {2, NAN, -INFINITY, 2, 0, -0.0, 5});
    const auto got =
        run_unary<float, 2>(ex, x, array({7, 1}, {1, 2, 3, 4, 5, 6, 7}), layout::row_major,
                            [](const auto& v) { return sort(2 * v, 0); });
    check_values(got.out, {-INFINITY, 0, 0, 4, 4, 10, NAN});
    check_values(got.d_input, {8, 14, 2, 10, 4, 6, 12});
    const placed<float, 2> values(ex, x);
    check_values(values_of(ex, argsort(values.view, 0, {.descending = true})),
                 {1, 6, 0, 3, 4, 5, 2});
  });
}

TEST_CASE("argsort: 64-bit keys, in short lines, in long ones and in one") {
  random rng(1);
  for (const auto& extents : {std::vector<index>{9, 61}, {3, 700}, {1, 40000}}) {
    const array x = rng.multiples(extents, 0, 0x1p64 - 0x1p54, 0x1p54);
    array expected(extents);
    for (index line = 0; line < extents[0]; ++line) {
      double* const order = &expected(line, 0);
      std::iota(order, order + extents[1], 0);
      std::stable_sort(order, order + extents[1],
                       [&](double a, double b) { return x(line, a) < x(line, b); });
    }
    for_each_executor([&](executor& ex) {
      check_close(values_of(ex, argsort(placed<std::uint64_t, 2>(ex, x).view)), expected);
    });
  }
}

TEST_CASE("searchsorted and isin") {
  executor ex;
  const placed<float, 2> lists(ex, array({2, 4}, {1, 3, 3, NAN, 0, 0, 2, 8}));
  const placed<float, 2> x(ex, array({2, 3}, {3, 9, NAN, 0, 1, 9}));
  check_values(values_of(ex, searchsorted(lists.view, x.view)), {1, 3, 3, 0, 2, 4});
  check_values(
      values_of(ex, searchsorted(lists.view.select(0, 0), x.view, strida::search_side::right)),
      {3, 3, 4, 0, 1, 3});
  check_values(values_of(ex, isin(x.view, lists.view)), {1, 0, 0, 1, 1, 0});
  check_values(values_of(ex, isin(x.view, lists.view.slice(0, 0, 0))), {0, 0, 0, 0, 0, 0});
  check_error([&] { searchsorted(lists.view, x.view.slice(0, 0, 1)); }, {"searchsorted", "(2, 4)"});
}

}  // namespace
}  // namespace test::sort_cases

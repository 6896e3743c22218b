#include <cmath>

#include "support/checks.hpp"

namespace test::scan_cases {
namespace {

TEST_CASE("cumprod: the gradient before, at and after a zero") {
  for_each_executor([](executor& ex) {
    const auto got =
        run_unary<float, 2>(ex, array({2, 5}, {2, 3, 0, 5, 0, 1, -2, 3, 1, 2}), array({2, 5}, 1),
                            layout::row_major, [](const auto& x) { return cumprod(x, 1); });
    check_values(got.out, {2, 6, 0, 0, 0, 1, -2, -6, -6, -12});
    check_values(got.d_input, {4, 2, 36, 0, 0, -25, 13, -8, -18, -6});
  });
}

TEST_CASE("cumsum: integers are exact, and a long sum of floats does not drift") {
  for_each_executor([](executor& ex) {
    constexpr index count = 5000, far = index{1} << 40;
    const auto i = strida::eval(ex, strida::arange(count));
    CHECK(item(ex, all(cumsum(i + far, 0) == floor_divide(i * (i + 1), 2) + far * (i + 1))));
    const auto ones = strida::cast<float>(where(i == 0, 0x1p24, where(i < 64, 0, 1)));
    CHECK(item(ex, all(cumsum(ones, 0) == strida::cast<float>(relu(i - 63) + (1 << 24)))));
  });
}

TEST_CASE("selections that find their own length") {
  executor ex;
  const placed<std::uint8_t, 3> x(ex, array({2, 2, 2}, {0, 7, 0, 0, 9, 3, 0, 1}));
  check_close(values_of(ex, nonzero(ex, x.view).flip(0)),
              array({4, 3}, {1, 1, 1, 1, 0, 1, 1, 0, 0, 0, 0, 1}));
  const auto mask = strida::eval(ex, any(x.view > 2, 2));
  check_close(values_of(ex, compress(ex, mask, x.view).flip(0)), array({2, 2}, {9, 3, 0, 7}));
  CHECK(compress(ex, mask.permute({1, 0}).slice(0, 1, 2), x.view.slice(0, 0, 1)).shape() ==
        strida::dims<2>{0, 2});
  check_error([&] { compress(ex, mask.slice(0, 0, 1), x.view); }, {"compress", "mask", "(2, 2)"});
}

TEST_CASE("unique: values, places and counts, in full or in part") {
  executor ex;
  const placed<float, 2> x(ex, array({2, 4}, {3, NAN, -0.0, 3, 0, NAN, -1, 3}));
  const auto check = [&](const auto& found, const std::vector<std::vector<double>>& expected) {
    check_values(values_of(ex, found.values), expected[0]);
    check_values(values_of(ex, found.indices), expected[1]);
    check_values(values_of(ex, found.inverse_indices), {2, 3, 1, 2, 1, 4, 0, 2});
    check_values(values_of(ex, found.counts), expected[2]);
  };
  check(unique_all(ex, x.view), {{-1, 0, 3, NAN, NAN}, {6, 2, 0, 1, 5}, {1, 2, 3, 1, 1}});
  check(unique_all(x.view, 6), {{-1, 0, 3, NAN, NAN, 0}, {6, 2, 0, 1, 5, -1}, {1, 2, 3, 1, 1, 0}});
  check(unique_all(x.view, 2), {{-1, 0}, {6, 2}, {1, 2}});
  check_values(values_of(ex, unique(x.view, 3)), {-1, 0, 3});
  CHECK(unique(ex, x.view).size() == 5);
  CHECK(unique(ex, x.view.slice(0, 0, 0)).size() == 0);
}

TEST_CASE("repeat: a count for each element") {
  executor ex;
  const placed<float, 2> x(ex, array({2, 3}, {1, 2, 3, 4, 5, 6}));
  const placed<int, 1> counts(ex, array({3}, {2, 0, 1})), wrong(ex, array({3}, {2, -3, 1}));
  const auto repeated = repeat(ex, x.view, counts.view, 1);
  check_values(values_of(ex, repeated), {1, 1, 3, 4, 4, 6});
  check_values(values_of(ex, repeat(x.view, wrong.view, 1, 4)), {1, 1, 3, 0, 4, 4, 6, 0});
  check_error([&] { repeat(ex, x.view, wrong.view, 1); }, {"repeat", "counts", "-3"});
  check_error([&] { repeat(ex, x.view, counts.view, 0); }, {"repeat", "counts", "(2)"});
}

}  // namespace
}  // namespace test::scan_cases

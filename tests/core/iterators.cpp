#include <algorithm>
#include <ranges>
#include <strida/interop/iterators.hpp>
#include <vector>

#include "support/checks.hpp"

namespace test::iterator_cases {
namespace {

TEST_CASE("elements: an array's are references, in row-major order") {
  std::vector<int> data{5, 1, 4, 2, 3, 0};
  const auto x = strida::make_view(data, {3, 2});
  static_assert(std::ranges::random_access_range<decltype(strida::elements(x))>);
  CHECK(std::ranges::equal(strida::elements(x), data));
  CHECK(std::ranges::equal(strida::elements(x.permute({1, 0})), std::vector{5, 4, 3, 1, 2, 0}));
  std::ranges::sort(strida::elements(x.select(1, 1).flip(0)));
  CHECK(data == std::vector{5, 2, 4, 1, 3, 0});
  CHECK(std::ranges::empty(strida::elements(x.slice(0, 0, 0))));
}

TEST_CASE("elements: an expression's are what eval would store") {
  const std::vector<strida::half> data{1, 3, 2047};
  const auto x = strida::make_view(data, {3});
  const auto sums = x + unsqueeze(x, 1) + 1;
  executor ex;
  const auto stored = strida::eval(ex, sums);
  static_assert(std::ranges::random_access_range<decltype(strida::elements(sums))>);
  const auto computed = strida::elements(sums);
  CHECK(std::equal(computed.begin(), computed.end(), stored.data(), stored.data() + 9));
  CHECK(std::ranges::count(strida::elements(x > 2), true) == 2);
}

}  // namespace
}  // namespace test::iterator_cases

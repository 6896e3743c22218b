#include "support/checks.hpp"

namespace test::topk_cases {
namespace {

TEST_CASE("topk: long lines that rise, fall or stay level") {
  constexpr index length = emulated ? 1500 : 20000;
  for_each_executor([](executor& ex) {
    const auto rising = strida::eval(ex, strida::arange<std::int32_t>(-9, length - 9));
    const auto lines = strida::eval(ex, stack(0, rising, -rising, 0 * rising));
    for (const index k : {3, 100}) {
      array expected({3, k});
      for (index i = 0; i < k; ++i) {
        expected(0, i) = static_cast<double>(length - 1 - i);
        expected(1, i) = expected(2, i) = static_cast<double>(i);
      }
      const auto most = strida::topk(ex, lines, k);
      const auto least = strida::topk(ex, strida::cast<double>(-lines), k, {.largest = false});
      check_close(values_of(ex, most.indices.view()), expected);
      check_close(values_of(ex, least.indices.view()), expected);
      check_values(values_of(ex, most.values.view().select(-1, 0)), {length - 10, 9, 0});
    }
    check_error([&] { strida::topk(ex, lines, 4, {.axis = 0}); }, {"topk", "k", "0 to 3"});
  });
}

}  // namespace
}  // namespace test::topk_cases

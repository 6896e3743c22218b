#include <cstdint>
#include <numeric>

#include "support/checks.hpp"

namespace test::copy_cases {
namespace {

TEST_CASE("copy_into: any layout of the executor's array, in both directions") {
  random rng(1);
  executor ex;
  auto host = strida::empty_pinned<std::int16_t>(ex, {3, 8}),
       back = strida::empty_pinned<std::int16_t>(ex, {4, 3});
  std::iota(host.data(), host.data() + host.size(), 0);
  for (int trial = 0; trial < 8; ++trial) {
    const placed<std::int16_t, 2> own(ex, blank({3, 4}), rng);
    strida::copy_into(ex, own.view, host.slice(1, 1, 8, 2).flip(0));
    strida::copy_into(ex, back.permute({1, 0}), own.view);
    check_values(own.read(), {17, 19, 21, 23, 9, 11, 13, 15, 1, 3, 5, 7});
    for (int i = 0; i < 12; ++i) CHECK(back(i % 4, i / 4) == host(2 - i / 4, 1 + i % 4 * 2));
  }
  const placed<std::int16_t, 2> own(ex, array({3, 4}));
  check_error([&] { strida::copy_into(ex, back, own.view); }, {"copy_into", "(3, 4)", "(4, 3)"});
  if (!std::is_same_v<executor::space, strida::host_space>)
    check_error([&] { strida::copy_into(ex, host.slice(1, 0, 4), own.view); }, {"no gaps"});
}

}  // namespace
}  // namespace test::copy_cases

#include <cstring>
#include <vector>

#include "support/checks.hpp"

std::vector<float> from_headers(strida::cpu::instruction_set instructions);
std::vector<float> from_library(strida::cpu::instruction_set instructions);

TEST_CASE("the library gives the bits of the headers, and one program may use both") {
  test::for_each_executor([](test::executor& ex) {
    const std::vector<float> expected = from_headers(ex.instructions());
    const std::vector<float> got = from_library(ex.instructions());
    REQUIRE(got.size() == expected.size());
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): it is the bits that must agree.
    CHECK(std::memcmp(got.data(), expected.data(), got.size() * sizeof(float)) == 0);
  });
}

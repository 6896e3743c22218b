#include <cstdlib>
#include <map>

#include "judge.hpp"
#include "support/checks.hpp"

namespace test::cases {
namespace {

TEST_CASE("properties: each call equals its reference, or is refused and writes nothing") {
  const char* const asked = std::getenv("STRIDA_TEST_TRIALS");
  const int usual = asked != nullptr ? std::stoi(asked) : emulated ? 100 : 300;
  for (const generator& of : all<generator>()) {
    SUBCASE(of.title()) {
      const int trials = of.is_extra ? std::min(usual, std::max(usual / 3, 50)) : usual;
      for_each_executor([&](executor& ex) {
        if (of.edges != nullptr) of.edges(ex);
        std::map<verdict, int> count;
        // A short run goes on until it has met a refusal.
        for (int seed = 0; seed < trials || (count[verdict::refused] == 0 && seed < 300); ++seed) {
          CAPTURE(seed);
          random rng(seed);
          ++count[judge(ex, of, rng)];
        }
        CHECK(count[verdict::equal] >= trials / 4);
        CHECK(count[verdict::refused] > 0);
      });
    }
  }
}

TEST_CASE("properties: each extent in turn past 65,535" * large()) {
  executor ex;
  for (const generator& of : all<generator>()) {
    if (of.is_extra) continue;  // Its launches are those of any type.
    SUBCASE(of.title()) {
      for (int extent = 0;; ++extent) {
        CAPTURE(extent);
        random rng(extent);
        draw drawn(rng, intent::wide, extent);
        const problem posed = of.make(drawn);
        const verdict outcome = judge(ex, posed, drawn);
        CHECK(outcome != verdict::refused);
        if (!drawn.has_wide_extent()) break;
      }
    }
  }
}

}  // namespace
}  // namespace test::cases

// The property test's driver, steered by libFuzzer. It runs inside a test case, since the checks
// are doctest's.

#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <cstdio>
#include <cstdlib>

#include "judge.hpp"

extern "C" int LLVMFuzzerRunDriver(int* argc, char*** argv,
                                   int (*try_input)(const std::uint8_t*, std::size_t));

namespace test::cases {
namespace {

int argument_count = 0;
char** arguments = nullptr;

int try_input(const std::uint8_t* bytes, std::size_t size) {
  using strida::cpu::instruction_set;
  const std::vector<generator>& generators = all<generator>();
  if (size < 3) return 0;
  const auto wanted = static_cast<instruction_set>(bytes[1] % 4);
  executor ex({.threads = 1,
               .instructions = strida::cpu::supports(wanted) ? wanted : instruction_set::best});
  random rng(bytes[2], {bytes + 3, size - 3});
  try {
    judge(ex, generators[bytes[0] % generators.size()], rng);
  } catch (const doctest::detail::TestFailureException&) {
    std::fflush(stdout);
    std::abort();  // so that libFuzzer saves the input
  }
  return 0;
}

TEST_CASE("fuzz") { LLVMFuzzerRunDriver(&argument_count, &arguments, try_input); }

}  // namespace
}  // namespace test::cases

int main(int argc, char** argv) {
  test::cases::argument_count = argc;
  test::cases::arguments = argv;
  return doctest::Context().run();
}

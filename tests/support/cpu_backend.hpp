#pragma once

// The operator suite is written against `test::executor` and `test::for_each_executor`.

#include <doctest/doctest.h>

#include <functional>
#include <strida/cpu.hpp>

namespace test {

using executor = strida::cpu::executor;

/// The emulator is slow, so it takes the largest required cases with fewer images or outputs.
inline constexpr bool emulated = false;

/// Runs `body` on each instruction set that this processor has.
inline void for_each_executor(const std::function<void(executor&)>& body) {
  using strida::cpu::instruction_set;
  for (const auto instructions :
       {instruction_set::baseline, instruction_set::avx2, instruction_set::avx512}) {
    if (!strida::cpu::supports(instructions)) continue;
    CAPTURE(instructions);
    executor ex({.instructions = instructions});
    body(ex);
  }
}

/// Runs `body` on executors that divide their work differently, and must give the same bits.
inline void for_each_division_of_work(const std::function<void(executor&)>& body) {
  for (const int threads : {1, 2, 3, 8}) {
    CAPTURE(threads);
    executor ex({.threads = threads});
    body(ex);
  }
}

}  // namespace test

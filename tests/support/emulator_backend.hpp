#pragma once

// The emulator's form of cpu_backend.hpp.

#include <doctest/doctest.h>

#include <functional>
#include <strida/gpu/graph.hpp>
#include <strida/gpu/operators.hpp>

#include "emulator/matrix.hpp"
#include "emulator/runtime.hpp"

namespace test {

using executor = strida::detail::gpu::executor<emulator::runtime>;
using graph = strida::detail::gpu::graph<emulator::runtime>;
using emulator::stream;

inline constexpr bool emulated = true;

inline void run_on(emulator::schedule schedule, strida::determinism determinism,
                   const std::function<void(executor&)>& body) {
  CAPTURE(schedule.lanes);
  CAPTURE(schedule.order);
  CAPTURE(determinism);
  const stream queue(schedule);
  executor ex({.stream = queue.handle(), .determinism = determinism});
  body(ex);
}

inline void for_each_executor(const std::function<void(executor&)>& body) {
  run_on({32, emulator::order::scrambled}, strida::determinism::exact, body);
  run_on({64, emulator::order::descending}, strida::determinism::atomics, body);
}

inline void for_each_division_of_work(const std::function<void(executor&)>& body) {
  run_on({32, emulator::order::ascending}, strida::determinism::exact, body);
  run_on({64, emulator::order::scrambled}, strida::determinism::exact, body);
}

}  // namespace test

#pragma once

// The emulator's form of cpu_backend.hpp, for rehearsing scripts/gpu-check. Its times mean nothing.

#include <chrono>
#include <cstddef>
#include <cstring>
#include <functional>
#include <strida/gpu/operators.hpp>

#include "emulator/matrix.hpp"
#include "emulator/runtime.hpp"

namespace bench {

using executor = strida::detail::gpu::executor<emulator::runtime>;

inline void use_atomics(executor& ex) { ex.set_determinism(strida::determinism::atomics); }

inline void plain_copy(executor&, void* to, const void* from, std::size_t bytes) {
  std::memcpy(to, from, bytes);
}

inline double seconds_of(executor& ex, const std::function<void()>& call) {
  const auto start = std::chrono::steady_clock::now();
  call();
  ex.synchronize();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace bench

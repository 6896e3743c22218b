#pragma once

// The Ascend form of cpu_backend.hpp.

#include <doctest/doctest.h>

#include <functional>
#include <strida/ascend.hpp>

namespace test {

/// The suite covers more than CANN does, so the rest goes through the host. ascend/adaptor.cpp
/// checks what does not.
struct executor : strida::ascend::executor {
  executor() : strida::ascend::executor({.host_fallback = true}) {}
};

inline constexpr bool emulated = true;

inline void for_each_executor(const std::function<void(executor&)>& body) {
  executor ex;
  body(ex);
}

/// CANN's kernels promise no determinism, so there is one run, and nothing is compared.
inline void for_each_division_of_work(const std::function<void(executor&)>& body) {
  for_each_executor(body);
}

}  // namespace test

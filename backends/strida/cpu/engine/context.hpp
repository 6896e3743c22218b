#pragma once

// What every CPU schedule runs with, and how it finds the kernels of its instruction set.

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <functional>
#include <strida/core/view.hpp>
#include <strida/core/workspace.hpp>
#include <strida/cpu/config.hpp>

namespace strida::cpu {

/// Each set after `best` includes those before it.
enum class instruction_set {
  best,      ///< the widest that this processor has
  baseline,  ///< 128-bit vectors: SSE2 or NEON
  avx2,      ///< AVX2, FMA and F16C
  avx512,    ///< AVX-512 F, DQ, BW and VL
};

/// Calls body(i) once for each i in [0, count), on any threads, and returns when all have returned.
using parallel_for = std::function<void(int count, const std::function<void(int)>& body)>;

}  // namespace strida::cpu

namespace strida::detail::STRIDA_CPU {

struct context {
  using space = host_space;
  workspace& memory;
  int threads;
  const cpu::parallel_for& parallel_for;
  cpu::instruction_set instructions;  // never `best`

  context at_most(cpu::instruction_set widest) const {
    return {memory, threads, parallel_for, std::min(instructions, widest)};
  }

  static buffer allocate(std::size_t bytes) { return allocate_host(bytes); }
};

/// Looks up the context's set in a kernel's table, which lists its forms from the baseline on. A
/// set past the end of the table shares the last form.
template <class Kernel, std::same_as<Kernel>... Wider>
Kernel kernel_for(const context& ctx, Kernel narrowest, Wider... wider) {
  const Kernel table[] = {narrowest, wider...};
  return table[std::min(static_cast<std::size_t>(ctx.instructions) - 1, sizeof...(Wider))];
}

/// The context whose kernels suit pixels of `channels`: the widest vectors gain nothing where half
/// of one would be padding.
template <class R>
context fitted_to(const context& ctx, int64_t channels) {
  constexpr auto half_vector = int64_t{32 / sizeof(R)};
  const bool wasteful = channels < 6 * half_vector && ceil_div(channels, half_vector) % 2 != 0;
  return wasteful ? ctx.at_most(cpu::instruction_set::avx2) : ctx;
}

}  // namespace strida::detail::STRIDA_CPU

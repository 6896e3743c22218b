#pragma once

// What this processor can run. The compilers' own ways to ask do not serve on Windows: clang-cl
// does not link what __builtin_cpu_supports reads, and <cpuid.h> clashes with <intrin.h>.

#include <strida/cpu/engine/context.hpp>

namespace strida::detail::STRIDA_CPU {

struct processor {
  cpu::instruction_set widest = cpu::instruction_set::baseline;
  /// AMD's gather instructions are slower than separate loads, and so are Intel's before Sapphire
  /// Rapids, under the microcode that mitigates Downfall.
  bool has_quick_gathers = false;
};

#if STRIDA_CPU_AVX
struct cpuid {
  unsigned eax, ebx, ecx, edx;

  explicit cpuid(unsigned leaf, unsigned subleaf = 0) {
    asm volatile("cpuid" : "=a"(eax), "=b"(ebx), "=c"(ecx), "=d"(edx) : "a"(leaf), "c"(subleaf));
  }
};

inline processor ask_processor() {
  constexpr unsigned fma = 1U << 12, osxsave = 1U << 27, avx = 1U << 28, f16c = 1U << 29;
  constexpr unsigned avx2 = 1U << 5, avx512_f_dq_bw_vl = 3U << 16 | 3U << 30, avx512_bf16 = 1U << 5;
  constexpr unsigned ymm_state = 0x06, zmm_state = 0xe0;
  constexpr unsigned intel = 0x756e6547;  // "Genu"
  const auto has = [](unsigned bits, unsigned all_of) { return (bits & all_of) == all_of; };

  const cpuid maker(0);
  if (maker.eax < 7 || !has(cpuid(1).ecx, fma | osxsave | avx | f16c)) return {};
  unsigned saved = 0;  // the registers that the operating system keeps for each thread
  asm volatile("xgetbv" : "=a"(saved) : "c"(0) : "edx");
  const cpuid sets(7);
  if (!has(saved, ymm_state) || !has(sets.ebx, avx2)) return {};
  if (!has(saved, zmm_state) || !has(sets.ebx, avx512_f_dq_bw_vl))
    return {cpu::instruction_set::avx2};
  return {cpu::instruction_set::avx512,
          maker.ebx == intel && sets.eax >= 1 && has(cpuid(7, 1).eax, avx512_bf16)};
}
#else
inline processor ask_processor() { return {}; }
#endif

/// The cpuid instruction traps in a virtual machine, so it is asked once.
inline const processor& this_processor() {
  static const processor answer = ask_processor();
  return answer;
}

}  // namespace strida::detail::STRIDA_CPU

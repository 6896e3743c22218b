#pragma once

#include <strida/cpu/engine/pointwise/interface.hpp>
#include <strida/cpu/engine/pointwise/loop_nest.hpp>
#include <strida/cpu/engine/threads.hpp>
#include <strida/cpu/simd/simd.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/engine/pointwise/copy_block.inl"
#include <strida/cpu/simd/each_set.inl>

namespace strida::detail::STRIDA_CPU {

STRIDA_CPU_DEFINITION void run_loop(const strided_loop& loop) {
  const loop_nest nest(loop);
  nest.run(0, nest.blocks());
}

STRIDA_CPU_DEFINITION void run_in_parallel(context& ctx, const strided_loop& loop) {
  constexpr int64_t task_elements = 1 << 15;
  const loop_nest nest(loop);
  if (nest.blocks() == 1 && !loop.stream) return nest.run(0, 1);
  for_each_range(ctx, nest.blocks(), ceil_div(task_elements, nest.block_size()), nest.block_size(),
                 [&](int64_t begin, int64_t end) { nest.run(begin, end); });
}

template <class U>
block_copier copy_kernels<U>::copier(const context& ctx) {
  return kernel_for(ctx, baseline::block_copy<U>::run, avx2::block_copy<U>::run);
}

}  // namespace strida::detail::STRIDA_CPU

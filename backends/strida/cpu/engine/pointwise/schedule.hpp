#pragma once

#include <strida/cpu/engine/pointwise/interface.hpp>
#include <strida/cpu/engine/pointwise/loop_nest.hpp>
#include <strida/cpu/engine/threads.hpp>
#include <strida/cpu/simd/simd.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/engine/pointwise/copy_block.inl"
#include <strida/cpu/simd/each_set.inl>

namespace strida::detail::STRIDA_CPU {

/// Copies a box that is small and merges into two axes, and says whether it was one. Such a tile
/// is copied in less time than a nest takes to plan.
inline bool copy_small_box(const strided_loop& loop) {
  constexpr int64_t most_elements = 256;
  const bool fused = loop.body.fused_slot == 0;
  const strided_operand& in = fused ? *loop.fused : loop.body.inputs[0];
  struct axis_steps {
    int64_t extent = 1;
    int64_t to = 0;
    int64_t from = 0;
  } steps[2];  // the inner one first
  int axes = 0;
  int64_t offset = 0;
  for (int axis = loop.rank - 1; axis >= 0; --axis) {
    const axis_steps next{loop.extents[axis], loop.out.strides[axis], in.strides[axis]};
    offset += fused ? 0 : loop.origin[axis] * next.from;
    if (next.extent == 1) continue;
    axis_steps& last = steps[std::max(axes - 1, 0)];
    if (axes > 0 && next.to == last.extent * last.to && next.from == last.extent * last.from) {
      last.extent *= next.extent;
    } else if (axes == 2) {
      return false;
    } else {
      steps[axes++] = next;
    }
  }
  if (steps[1].to == 1) std::swap(steps[0], steps[1]);
  if (steps[0].extent * steps[1].extent > most_elements || steps[0].to < 0 || steps[1].to < 0)
    return false;
  loop.body.copiers[__builtin_ctz(to_unsigned(in.element_bytes))](
      {const_cast<std::byte*>(loop.out.data), steps[1].to, steps[0].to},
      {const_cast<std::byte*>(in.data) + offset * in.element_bytes, steps[1].from, steps[0].from},
      steps[1].extent, steps[0].extent, false);
  return true;
}

STRIDA_CPU_DEFINITION void run_loop(const strided_loop& loop) {
  if (loop.body.kernel == nullptr && copy_small_box(loop)) return;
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

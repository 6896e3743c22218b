#pragma once

// Strided loops over any arrays. Only a loop's kernel is compiled for each expression.

#include <cstddef>
#include <strida/cpu/engine/context.hpp>
#include <strida/expr/program.hpp>

namespace strida::detail::STRIDA_CPU {

/// A 2-D array of unnamed type, with strides in elements.
struct block {
  std::byte* data;
  int64_t row_stride;
  int64_t col_stride;
  bool busy_gaps = false;  ///< whether other threads may be writing between its rows
};

using block_copier = void (*)(block to, block from, int64_t rows, int64_t cols, bool stream);

/// Contiguous rows, `pitch` bytes apart.
struct kernel_rows {
  std::byte* data;
  int64_t pitch;
  int64_t element_bytes;
};

/// Computes blocks[0] from the other blocks.
using block_kernel = void (*)(const void* formula, const kernel_rows* blocks, int64_t rows,
                              int64_t cols, bool stream);

/// A `program` without its type, and its code for one instruction set.
struct loop_body {
  block_kernel kernel = nullptr;  // null for a plain copy
  block_copier copiers[4] = {};   // by the logarithm of the element size
  const void* formula = nullptr;
  const strided_operand* inputs = nullptr;
  int input_count = 0;
  int fused_slot = -1;
};

/// `body` over a box. `out`, and `fused` if the body has a slot for it, already point there.
struct strided_loop {
  const loop_body& body;
  int rank;
  const int64_t* origin;
  const int64_t* extents;
  const strided_operand& out;
  const strided_operand* fused = nullptr;
  bool stream = false;
};

void run_loop(const strided_loop& loop);
void run_in_parallel(context& ctx, const strided_loop& loop);

/// U is the unsigned integer of the elements' size.
template <class U>
struct copy_kernels {
  static block_copier copier(const context& ctx);
};

}  // namespace strida::detail::STRIDA_CPU

#if !defined(STRIDA_CPU_COMPILED)
#include <strida/cpu/engine/pointwise/schedule.hpp>
#endif

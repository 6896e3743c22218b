#pragma once

// A kernel is a trivially copyable functor, called as kernel(block, thread). It states its own
// launch with these members, each of which is optional:
//   threads           in a block, a multiple of 64 so that it fills whole warps of any size
//   resident_blocks   that must fit on a multiprocessor, which caps its registers
//   shared            the layout of its shared memory, which it takes as a last argument
//   cooperative       true if its threads meet at barriers or shuffles

#include <cstdint>
#include <strida/core/element.hpp>

// A kernel keeps its arrays in registers only if all of it is inlined. A host has no such need.
#if defined(__CUDACC__) || defined(__HIP__)
#define STRIDA_KERNEL STRIDA_DEVICE STRIDA_INLINE
#else
#define STRIDA_KERNEL inline
#endif

namespace strida::detail::gpu {

inline constexpr int block_threads = 256;

template <class Kernel>
inline constexpr int threads_of = block_threads;
template <class Kernel>
  requires requires { Kernel::threads; }
inline constexpr int threads_of<Kernel> = Kernel::threads;

/// With 0 the compiler chooses, and in a large kernel it may spill to fit one more block.
template <class Kernel>
inline constexpr int resident_blocks_of = 0;
template <class Kernel>
  requires requires { Kernel::resident_blocks; }
inline constexpr int resident_blocks_of<Kernel> = Kernel::resident_blocks;

template <class Kernel>
concept cooperative = Kernel::cooperative;
template <class Kernel>
concept uses_shared = requires { typename Kernel::shared; };

/// Runs body(index) for each index below `count`, one a thread.
template <class Body>
struct each_index_kernel {
  static constexpr int threads = threads_of<Body>;
  static constexpr int resident_blocks = resident_blocks_of<Body>;
  Body body;
  int64_t count;

  STRIDA_KERNEL void operator()(int64_t block, int thread) const {
    const int64_t index = block * threads + thread;
    if (index < count) body(index);
  }
};

}  // namespace strida::detail::gpu

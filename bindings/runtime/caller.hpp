#pragma once

// How a binding runs a record. The runtime is compiled once for each backend, which the compiler
// chooses: nvcc, hipcc or any other.

#include <bitset>

#include "runtime/arguments.hpp"

#if defined(__CUDACC__)
#include <strida/cuda/executor.hpp>
#elif defined(__HIP__)
#include <strida/hip/executor.hpp>
#else
#include <strida/cpu/executor.hpp>
#endif

namespace strida::runtime {

#if defined(__CUDACC__)
using executor = cuda::executor;
#elif defined(__HIP__)
using executor = hip::executor;
#else
using executor = cpu::executor;
#endif

/// The binding's side of one call.
class caller {
 public:
  virtual ~caller() = default;

  /// Memory for result `index`, or in a backward pass for the gradient of input `index`. It is
  /// asked for only once all its lengths are known. Any strides will do.
  virtual array allocate(int index, const tensor_spec& wanted) = 0;

  /// The same executor throughout a call. The work that follows may be long, so this is the moment
  /// to let other threads run.
  virtual executor& start() = 0;
};

/// Bit i stands for input i.
using input_set = std::bitset<max_inputs>;

/// Refuses maps that would lead a kernel out of its arrays, for a binding that cannot know where
/// they came from. On a GPU it waits.
void check_maps(const arguments& given, executor& ex);

/// Allocates and computes every result.
void run_forward(const arguments& given, caller& binding);

/// Allocates and computes the `wanted` gradients, each laid out `like` its input.
void run_backward(const arguments& given, const array& d_out, input_set wanted, caller& binding);

}  // namespace strida::runtime

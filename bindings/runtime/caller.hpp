#pragma once

// How a binding runs a record.

#include <bitset>

#include "runtime/arguments.hpp"
#include "runtime/backend.hpp"

namespace strida::runtime {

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

/// For a binding that cannot know where the maps among its arguments came from. The CPU refuses
/// those that would lead a kernel out of its arrays. A GPU reports them as a fault, without
/// waiting, and so `given` is changed to name copies of their lists, which are then empty. Those
/// lie in the result.
[[nodiscard]] tensor<std::int32_t, 1, space> check_maps(arguments& given, executor& ex);

/// Allocates and computes every result.
void run_forward(const arguments& given, caller& binding);

/// Allocates and computes the `wanted` gradients, each laid out `like` its input.
void run_backward(const arguments& given, const array& d_out, input_set wanted, caller& binding);

}  // namespace strida::runtime

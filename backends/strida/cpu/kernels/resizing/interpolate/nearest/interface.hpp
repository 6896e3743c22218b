#pragma once

// A nearest resize between two arrays of one type only moves bytes.

#include <strida/cpu/engine/context.hpp>
#include <strida/ops/resizing/resize.hpp>

namespace strida::detail::STRIDA_CPU {

/// U is the unsigned integer of the elements' size, and R the type that the operator computes in.
template <class U, class R>
struct nearest_kernels {
  /// False, with nothing written, if the layouts do not suit it. The views are never dereferenced
  /// as U.
  static bool copy(context& ctx, resize_op<R> op, view<const U, 4> in, view<U, 4> out);
};

}  // namespace strida::detail::STRIDA_CPU

#if !defined(STRIDA_CPU_COMPILED)
#include <strida/cpu/kernels/resizing/interpolate/nearest/schedule.hpp>
#endif

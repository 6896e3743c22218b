#pragma once

#include <strida/cpu/engine/tile_io.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R>
struct matmul_kernels {
  /// The result is not empty.
  static void multiply(context& ctx, const source<R, 3>& a, const source<R, 3>& b,
                       const sink<R, 3>& out);
};

}  // namespace strida::detail::STRIDA_CPU

#if !defined(STRIDA_CPU_COMPILED)
#include <strida/cpu/kernels/products/matmul/schedule.hpp>
#endif

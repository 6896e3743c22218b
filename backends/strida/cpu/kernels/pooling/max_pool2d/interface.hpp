#pragma once

#include <strida/cpu/engine/tile_io.hpp>
#include <strida/ops/pooling/max_pool2d.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R>
struct max_pool2d_kernels {
  static void pool(context& ctx, const pool_window& window, const source<R, 4>& input,
                   const sink<R, 4>& out);

  static void backward(context& ctx, const pool_window& window, const source<R, 4>& input,
                       const source<R, 4>& upstream, const sink<R, 4>& d_input);
};

}  // namespace strida::detail::STRIDA_CPU

#if !defined(STRIDA_CPU_COMPILED)
#include <strida/cpu/kernels/pooling/max_pool2d/schedule.hpp>
#endif

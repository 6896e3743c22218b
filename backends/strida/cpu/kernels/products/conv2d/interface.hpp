#pragma once

#include <strida/cpu/engine/tile_io.hpp>
#include <strida/ops/products/conv_window.hpp>

namespace strida::detail::STRIDA_CPU {

/// ops/products/conv2d.hpp says what these give. Neither result is empty.
template <class R>
struct conv_kernels {
  static void convolve(context& ctx, const conv_window& window, const source<R, 4>& input,
                       const source<R, 5>& filters, const sink<R, 4>& out);
};

template <class R>
struct conv_gradient_kernels {
  static void correlate(context& ctx, const conv_window& window, const source<R, 4>& input,
                        const source<R, 4>& upstream, const sink<R, 4>& gradient);
};

}  // namespace strida::detail::STRIDA_CPU

#if !defined(STRIDA_CPU_COMPILED)
#include <strida/cpu/kernels/products/conv2d/schedule.hpp>
#endif

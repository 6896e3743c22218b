#pragma once

#include <strida/cpu/engine/tile_io.hpp>
#include <strida/cpu/kernels/resizing/interpolate/band_matrix.hpp>
#include <strida/ops/resizing/resize.hpp>

namespace strida::detail::STRIDA_CPU {

/// The vertical pass of a shrinking, which reads rows of some stored type in place.
template <class R>
using row_shrinker = void (*)(const band_matrix<R>& matrix, int64_t first, int64_t count,
                              const std::byte* top, int64_t pitch, pitched<R> out, int64_t length);

template <class T>
struct shrink_kernels {
  static row_shrinker<blend_t<T>> shrinker(const context& ctx);
};

template <class R>
struct interpolate_kernels {
  /// Applies the operator's matrices, or for `backward` their transposes. `shrink` may be null.
  static void resize(context& ctx, resize_op<R> op, bool backward, source<R, 4> in,
                     row_shrinker<R> shrink, sink<R, 4> out);
};

}  // namespace strida::detail::STRIDA_CPU

#if !defined(STRIDA_CPU_COMPILED)
#include <strida/cpu/kernels/resizing/interpolate/schedule.hpp>
#endif

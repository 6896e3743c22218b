#pragma once

#include <strida/cpu/engine/tile_io.hpp>
#include <strida/ops/sparse/sparse_max_pool3d.hpp>

namespace strida::detail::STRIDA_CPU {

/// G is the upstream gradient's type: T, or the type that T is computed in.
template <class T, class G>
struct sparse_max_pool_kernels {
  using R = compute_t<T>;

  /// The rows have contiguous channels.
  static void backward(context& ctx, const sparse_max_pool3d_op<host_space>& op,
                       const view<const T, 2>& values, const view<const G, 2>& upstream,
                       const sink<R, 2>& d_values);
};

}  // namespace strida::detail::STRIDA_CPU

#if !defined(STRIDA_CPU_COMPILED)
#include <strida/cpu/kernels/sparse/max_pool/schedule.hpp>
#endif

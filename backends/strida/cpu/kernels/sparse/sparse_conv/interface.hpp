#pragma once

#include <strida/cpu/engine/tile_io.hpp>
#include <strida/ops/sparse/sparse_conv.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R>
struct sparse_conv_kernels {
  /// `weight` is as `sparse_conv_op::by_group` gives it.
  static void convolve(context& ctx, const index_lists<>& lists, const source<R, 2>& values,
                       const source<R, 6>& weight, bool packed, const sink<R, 2>& out);
  static void weight_gradient(context& ctx, const index_lists<>& lists, int64_t groups,
                              const source<R, 2>& values, const source<R, 2>& upstream,
                              const sink<R, 5>& d_weight);
};

}  // namespace strida::detail::STRIDA_CPU

#if !defined(STRIDA_CPU_COMPILED)
#include <strida/cpu/kernels/sparse/sparse_conv/schedule.hpp>
#endif

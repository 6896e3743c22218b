#pragma once

#include <strida/cpu/engine/tile_io.hpp>
#include <strida/expr/reducers.hpp>

namespace strida::detail::STRIDA_CPU {

template <class Reducer>
struct scan_kernels {
  using T = typename Reducer::input;

  /// The shape is not empty.
  static void scan(context& ctx, const source<T, max_rank>& in, int axis,
                   const sink<T, max_rank>& out);
};

}  // namespace strida::detail::STRIDA_CPU

#if !defined(STRIDA_CPU_COMPILED)
#include <strida/cpu/kernels/scans/cumsum/schedule.hpp>
#endif

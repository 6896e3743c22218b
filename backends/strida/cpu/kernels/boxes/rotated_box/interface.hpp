#pragma once

#include <strida/cpu/engine/tile_io.hpp>
#include <strida/ops/boxes/rotated_box.hpp>

namespace strida::detail::STRIDA_CPU {

template <class Operator, class R>
struct rotated_box_kernels {
  static void forward(context& ctx, const Operator& op, const source<R, 3>& anchors,
                      const source<R, 3>& others, const sink<R, 3>& out);

  /// A sink is null if its gradient is not wanted.
  static void backward(context& ctx, const Operator& op, const source<R, 3>& anchors,
                       const source<R, 3>& others, const source<R, 3>& upstream,
                       const sink<R, 3>* d_anchors, const sink<R, 3>* d_others);
};

}  // namespace strida::detail::STRIDA_CPU

#if !defined(STRIDA_CPU_COMPILED)
#include <strida/cpu/kernels/boxes/rotated_box/schedule.hpp>
#endif

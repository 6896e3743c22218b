#pragma once

#include <strida/cpu/engine/tile_io.hpp>
#include <strida/ops/products/deform_conv.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R>
struct deform_inputs {
  const deform_conv_op& op;
  const source<R, 4>& input;
  const source<R, 4>& offset;
  const source<R, 4>& mask;
  const source<R, 4>& weight;
};

/// Null where one is not wanted.
template <class R>
struct deform_gradients {
  const sink<R, 4>* input;
  const sink<R, 4>* offset;
  const sink<R, 4>* mask;
  const sink<R, 4>* weight;
};

template <class R>
struct deform_conv_kernels {
  static void forward(context& ctx, const deform_inputs<R>& given, const sink<R, 4>& out);
  static void backward(context& ctx, const deform_inputs<R>& given, const source<R, 4>& upstream,
                       const deform_gradients<R>& gradients);
};

}  // namespace strida::detail::STRIDA_CPU

#if !defined(STRIDA_CPU_COMPILED)
#include <strida/cpu/kernels/products/deform_conv/schedule.hpp>
#endif

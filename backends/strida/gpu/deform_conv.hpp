#pragma once

#include <strida/gpu/kernels/products/deform_conv/backward.hpp>
#include <strida/gpu/kernels/products/deform_conv/forward.hpp>
#include <strida/gpu/matmul.hpp>

namespace strida::detail::gpu {

/// The type in which the input and the weights are multiplied. Double offsets make it double.
template <class Real, class Operand>
using deform_operand_t = std::conditional_t<std::same_as<Real, double>, double, Operand>;

template <class T, class Gpu, class Weight>
const T* deform_filters(context<Gpu>& ctx, Weight& weight) {
  return filters_by_tap<T>(ctx, split_axis(materialize(ctx, weight), 0, 1, weight.shape()[0]));
}

inline void check_fits_gpu(const deform_conv_op& op) {
  const double cells = static_cast<double>(op.offset_groups) *
                       static_cast<double>((op.input[2] + 1) * (op.input[3] + 1));
  if (!sample_list<float>::can_hold(op.output[3] * op.taps() * op.offset_groups,
                                    cells * static_cast<double>(op.input[0])))
    fail(op.name, "input", "on a GPU, fewer than 2^31 pixels times offset groups", op.input);
}

template <class Gpu, class Real, class Out, class Epilogue, class Input, class Offset, class Mask,
          class Weight>
void forward(context<Gpu>& ctx, const deform_conv_op& op,
             const destination<Real, Out, Epilogue>& target, Input& input, Offset& offset,
             Mask& mask, Weight& weight) {
  using T = deform_operand_t<Real, operand_t<value_t<Input&>, value_t<Weight&>>>;
  check_fits_gpu(op);
  const T* const pixels = interleaved<T>(ctx, input, op.input);
  const T* const filters = deform_filters<T>(ctx, weight);
  const auto moves = stored_as<Real>(ctx, offset, offset.shape());
  convolve_samples(ctx, op, pixels, moves, flatten(ctx, mask), filters, target);
}

template <class Gpu, class Upstream, class Targets, class Input, class Offset, class Mask,
          class Weight>
void adjoint(context<Gpu>& ctx, const deform_conv_op& op, const dims<4>& shape,
             const Upstream& d_out, const Targets& targets, Input& input, Offset& offset,
             Mask& mask, Weight& weight) {
  using real = real_t<Input&, Offset&, Mask&, Weight&>;
  using T = deform_operand_t<real, gradient_operand_t<Upstream, value_t<Input&>, value_t<Weight&>>>;
  check_fits_gpu(op);
  const T* const pixels = interleaved<T>(ctx, input, op.input);
  const auto moves = stored_as<real>(ctx, offset, offset.shape());
  const auto factors = flatten(ctx, mask);
  const T* const upstream = interleaved<T>(ctx, d_out, shape);
  convolve_samples_backward(ctx, op, pixels, moves, factors, deform_filters<T>(ctx, weight),
                            upstream, targets);
}

}  // namespace strida::detail::gpu

#pragma once

// The same source or sink with its axes rearranged, so that a kernel meets the layout that suits
// it.

#include <algorithm>
#include <strida/cpu/engine/tile_io.hpp>
#include <utility>

namespace strida::detail::STRIDA_CPU {

/// Calls change(operand) for copies, in workspace, of all the arrays behind a source or a sink.
template <class Port, class Change>
void change_operands(context& ctx, Port& port, const Change& change) {
  auto* const inputs = ctx.memory.take<strided_operand>(port.body.input_count);
  std::copy_n(port.body.inputs, port.body.input_count, inputs);
  std::for_each(inputs, inputs + port.body.input_count, change);
  port.body.inputs = inputs;
  if constexpr (requires { port.out; }) change(port.out);
}

template <class Port>
[[gnu::noinline]] Port with_axes_swapped(context& ctx, Port port, int a, int b) {
  std::swap(port.shape[a], port.shape[b]);
  std::swap(port.strides[a], port.strides[b]);
  change_operands(ctx, port,
                  [=](strided_operand& array) { std::swap(array.strides[a], array.strides[b]); });
  return port;
}

/// Every `step`th element along `axis`.
template <class Port>
[[gnu::noinline]] Port with_axis_stepped(context& ctx, Port port, int axis, int64_t step) {
  port.shape[axis] = ceil_div(port.shape[axis], step);
  if (port.shape[axis] == 1) return port;
  port.strides[axis] *= step;
  change_operands(ctx, port, [=](strided_operand& array) { array.strides[axis] *= step; });
  return port;
}

/// With all of `axis` in the next one, if every array behind it allows.
template <class Port>
[[gnu::noinline]] Port with_axes_merged(context& ctx, Port port, int axis) {
  bool merges = port.shape[axis + 1] > 1;
  change_operands(ctx, port, [&](const strided_operand& array) {
    merges = merges && (array.data == nullptr ||
                        array.strides[axis] == array.strides[axis + 1] * port.shape[axis + 1]);
  });
  if (merges) port.shape[axis + 1] *= std::exchange(port.shape[axis], 1);
  return port;
}

template <class Port>
[[gnu::noinline]] Port with_axis_reversed(context& ctx, Port port, int axis) {
  const int64_t last = port.shape[axis] - 1;
  if constexpr (requires { port.memory; }) {
    if (port.memory != nullptr) port.memory += last * port.strides[axis];
  }
  port.strides[axis] = -port.strides[axis];
  change_operands(ctx, port, [=](strided_operand& array) {
    array.data += last * array.strides[axis] * array.element_bytes;
    array.strides[axis] = -array.strides[axis];
  });
  return port;
}

}  // namespace strida::detail::STRIDA_CPU

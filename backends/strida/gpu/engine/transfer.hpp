#pragma once

// Copies between the host and the device.

#include <cstddef>
#include <strida/gpu/engine/pointwise.hpp>
#include <vector>

namespace strida::detail::gpu {

/// Copies a host view to a dense device array, or a device view to a dense host array.
template <class Gpu, class To, class From>
void transfer(context<Gpu>& ctx, const To& to, const From& from) {
  using T = typename To::value_type;
  const std::size_t bytes = bytes_of<T>(to.size());
  if (from.strides() == to.strides()) return ctx.copy_and_wait(to.data(), from.data(), bytes);
  if constexpr (std::is_same_v<typename From::space, host_space>) {
    std::vector<T> dense(ctx.measuring ? 0 : to_unsigned(to.size()));
    for (std::size_t i = 0; i < dense.size(); ++i)
      dense[i] = from[unravel(static_cast<int64_t>(i), from.shape())];
    ctx.copy_and_wait(to.data(), dense.data(), bytes);
  } else {
    const auto dense = temporary<T>(ctx, from.shape());
    evaluate(ctx, dense, from);
    ctx.copy_and_wait(to.data(), dense.data(), bytes);
  }
}

/// The same between any views, without waiting. The host's memory moves as one block, through the
/// workspace if the device's view has another layout. `to` has no gaps if it is the host's.
template <class Gpu, class To, class From>
void queue_transfer(context<Gpu>& ctx, const To& to, const From& from) {
  using T = typename To::value_type;
  constexpr bool uploads = std::is_same_v<typename From::space, host_space>;
  const reach span = uploads ? reach_of(from) : reach_of(to);
  const int64_t count = span.high - span.low + 1;
  const auto move_block = [&](T* target, const T* source) {
    if (!ctx.measuring)
      Gpu::copy(ctx.stream, target + span.low, source + span.low, bytes_of<T>(count));
  };
  bool alike = count == to.size();
  for (int axis = 0; axis < To::rank; ++axis)
    alike = alike && (to.extent(axis) == 1 || to.stride(axis) == from.stride(axis));
  if (alike) return move_block(to.data(), from.data());
  const view<T, To::rank, typename Gpu::space> twin(
      {}, ctx.memory.template take<T>(count) - span.low, to.shape(),
      uploads ? from.strides() : to.strides());
  if constexpr (uploads) {
    move_block(twin.data(), from.data());
    evaluate(ctx, to, to_node(twin));
  } else {
    evaluate(ctx, twin, from);
    move_block(to.data(), twin.data());
  }
}

}  // namespace strida::detail::gpu

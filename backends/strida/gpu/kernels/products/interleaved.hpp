#pragma once

#include <strida/gpu/engine/pointwise.hpp>
#include <strida/gpu/primitives/scattered_sums.hpp>

namespace strida::detail::gpu {

/// The node's values as T, densely with axis 1 innermost: its own array if that is so.
template <class T, class Gpu, class Node>
const T* interleaved(context<Gpu>& ctx, Node& node, const dims<4>& shape) {
  const auto flat = flatten(ctx, node);
  if constexpr (std::same_as<plain_t<decltype(flat)>, view<const T, 4, typename Gpu::space>>) {
    if (is_row_major(flat.broadcast(shape).permute({0, 2, 3, 1}))) return flat.data();
  }
  T* const copy = ctx.memory.template take<T>(product(shape));
  evaluate(ctx, view<T, 4, typename Gpu::space>({}, copy, shape, strides_with_inner(shape, 1)),
           flat);
  return copy;
}

}  // namespace strida::detail::gpu

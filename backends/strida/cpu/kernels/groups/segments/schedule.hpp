#pragma once

#include <algorithm>
#include <strida/cpu/kernels/groups/segments/keys.hpp>
#include <strida/cpu/simd/simd.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/kernels/groups/segments/backward.inl"
#include <strida/cpu/simd/each_set.inl>

namespace strida::detail::STRIDA_CPU {

template <class R>
void segment_gradient_kernels<R>::backward(context& ctx, const capped_lists<host_space>& lists,
                                           const R* upstream, bool averages, const int32_t* winners,
                                           const sink<R, 2>& d_values) {
  if (product(d_values.shape) == 0) return;
  const workspace::scope scope(ctx.memory);
  auto* const owners = ctx.memory.take<int32_t>(lists.slots());
  write_numbers({{}, nullptr, lists, numbering::list_of_row}, owners);
  const auto kernel = kernel_for(ctx, baseline::gradient_rows<R>, avx2::gradient_rows<R>);
  produce_tiles(ctx, d_values, 1, [&](const box<2>& part, R* tile) {
    kernel(lists, owners, upstream, d_values.shape[1], averages, winners, part, tile);
  });
}

template <class R>
void segment_gradient_kernels<R>::multiply_rows(context& ctx, const R* a, const row_keys& first,
                                                const R* b, const row_keys& second,
                                                int64_t channels, R* dots) {
  const auto kernel = kernel_for(ctx, baseline::dot_rows<R>, avx2::dot_rows<R>);
  for_each_range(ctx, first.rows, 1024, channels, [&](int64_t begin, int64_t end) {
    kernel(a, first, b, second, channels, begin, end, dots);
  });
}

}  // namespace strida::detail::STRIDA_CPU

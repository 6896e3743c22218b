#pragma once

// Puts the lists that have similar taps together.

#include <strida/gpu/engine/runs.hpp>
#include <strida/gpu/primitives/sort.hpp>
#include <strida/ops/sparse/kernel_map.hpp>

namespace strida::detail::gpu {

/// A bit for each tap that a row has. In a larger kernel, neighbouring taps share one.
template <class Space>
struct key_masks_body {
  index_lists<Space> lists;
  int64_t sources;
  int taps_for_each_bit;
  keyed_values<std::uint32_t> items;

  STRIDA_KERNEL void operator()(int64_t row) const {
    std::uint32_t mask = 0;
    for (int32_t i = lists.first_slot(row), end = lists.end_slot(row); i < end; ++i) {
      if (lists.member(i) < sources) mask |= 1U << lists.tap(i) / taps_for_each_bit;
    }
    items.keys[row] = mask;
    items.values[row] = static_cast<int32_t>(row);
  }
};

template <class Gpu>
void order_by_taps(context<Gpu>& ctx, list_storage<typename Gpu::space>& lists, int64_t sources,
                   int64_t taps) {
  const int64_t count = lists.order.size();
  const auto taps_for_each_bit = static_cast<int>(ceil_div(taps, 32));
  const keyed_values<std::uint32_t> items(ctx, count);
  ctx.for_each_index(
      count, key_masks_body<typename Gpu::space>{lists.lists(), sources, taps_for_each_bit, items});
  sort_into(ctx, items, {ctx.memory.template take<std::uint32_t>(count), lists.order.data()}, count,
            static_cast<int>(ceil_div(taps, taps_for_each_bit)));
}

template <class Gpu>
void order_rows(context<Gpu>& ctx, kernel_map<typename Gpu::space>& map) {
  order_by_taps(ctx, map.inputs_of, map.input_count, product(map.rule.kernel));
  order_by_taps(ctx, map.outputs_of, map.output.size(), product(map.rule.kernel));
}

}  // namespace strida::detail::gpu

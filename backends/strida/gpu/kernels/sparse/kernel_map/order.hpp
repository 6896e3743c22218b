#pragma once

// Puts the lists that have similar taps together.

#include <strida/gpu/engine/runs.hpp>
#include <strida/gpu/primitives/sort.hpp>
#include <strida/ops/sparse/kernel_map.hpp>

namespace strida::detail::gpu {

/// The key of a list has a bit for each tap that it has, and above those one for its direction. In
/// a larger kernel, neighbouring taps share a bit.
template <class Space>
struct key_masks_body {
  index_lists<Space> inputs_of, outputs_of;
  int64_t inputs, outputs;
  int taps_for_each_bit;
  int bits;
  keyed_values<std::uint32_t> items;

  STRIDA_KERNEL void operator()(int64_t item) const {
    const bool is_input = item >= outputs;
    const int64_t row = is_input ? item - outputs : item;
    items.keys[item] =
        is_input ? mask_of(outputs_of, row, outputs) | 1U << bits : mask_of(inputs_of, row, inputs);
    items.values[item] = static_cast<int32_t>(row);
  }

  STRIDA_KERNEL std::uint32_t mask_of(const index_lists<Space>& lists, int64_t row,
                                      int64_t sources) const {
    std::uint32_t mask = 0;
    for (int32_t i = lists.first_slot(row), end = lists.end_slot(row); i < end; ++i) {
      if (lists.member(i) < sources) mask |= 1U << lists.tap(i) / taps_for_each_bit;
    }
    return mask;
  }
};

struct split_orders_body {
  const int32_t* rows;
  int64_t outputs;
  int32_t* of_outputs;
  int32_t* of_inputs;

  STRIDA_KERNEL void operator()(int64_t item) const {
    (item < outputs ? of_outputs[item] : of_inputs[item - outputs]) = rows[item];
  }
};

/// One sort orders both directions. Those of a submanifold map share their order.
template <class Gpu>
void order_rows(context<Gpu>& ctx, kernel_map<typename Gpu::space>& map) {
  const int64_t taps = product(map.rule.kernel);
  const int64_t outputs = map.output.size(), count = outputs + map.outputs_of.order.size();
  if (count > max_sites)
    fail(map.rule.name, "sites", "fewer than 2^31 inputs and outputs together on a GPU", count);
  const auto taps_for_each_bit = static_cast<int>(ceil_div(taps, 31));
  const auto bits = static_cast<int>(ceil_div(taps, taps_for_each_bit));
  const keyed_values<std::uint32_t> items(ctx, count);
  ctx.for_each_index(count, key_masks_body<typename Gpu::space>{
                                map.inputs_of.lists(), map.outputs_of.lists(), map.input_count,
                                outputs, taps_for_each_bit, bits, items});
  int32_t* const of_outputs = map.inputs_of.order.data();
  if (count == outputs)
    return sort_into(ctx, items, {ctx.memory.template take<std::uint32_t>(count), of_outputs},
                     count, bits);
  ctx.for_each_index(count, split_orders_body{sorted(ctx, items, count, bits + 1).values, outputs,
                                              of_outputs, map.outputs_of.order.data()});
}

}  // namespace strida::detail::gpu

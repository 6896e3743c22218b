#pragma once

#include <algorithm>
#include <numeric>
#include <strida/cpu/kernels/sparse/kernel_map/interface.hpp>
#include <strida/cpu/kernels/sparse/kernel_map/submanifold.hpp>
#include <strida/cpu/primitives/sites.hpp>

namespace strida::detail::STRIDA_CPU {

/// Lists every (output, input) pair in the order of the inputs' sites, and sorts stably by output.
/// The map is written last, so that running out of memory leaves a reserved one as it was.
inline void map_by_sorting(context& ctx, const site_list& inputs, const site_window& window,
                           kernel_map<host_space>& map) {
  auto* const pair_begin = ctx.memory.take<int32_t>(inputs.count + 1);
  int32_t* const pair_counts = pair_begin + 1;
  const output_slots pair_slots(ctx, inputs.count, [&](int64_t begin, int64_t end) {
    int64_t pairs = 0;
    for (int64_t i = begin; i < end; ++i) {
      const int64_t count = window.output_count(input_site(inputs, i, map.rule.takes_repeats));
      pair_counts[inputs.rows[i]] = static_cast<int32_t>(count);
      pairs += count;
    }
    return pairs;
  });
  const int64_t pairs = pair_slots.total();
  if (!map.reserved) map.allocate_inputs(ctx, pairs);
  pair_begin[0] = 0;
  std::partial_sum(pair_counts, pair_counts + inputs.count, pair_counts);

  auto* const items = ctx.memory.take<keyed_row>(2 * pairs);
  auto* const taps = ctx.memory.take<int32_t>(map.rule.has_taps ? pairs : 0);
  pair_slots.fill([&](int64_t begin, int64_t end, int64_t slot) {
    const site_window local = window;
    for (int64_t i = begin; i < end; ++i) {
      const int32_t row = inputs.rows[i];
      int32_t pair = pair_begin[row];
      local.for_each_output(input_site(inputs, i, map.rule.takes_repeats),
                            [&](int64_t key, int32_t tap) {
                              if (map.rule.has_taps) taps[pair] = tap;
                              items[slot++] = {key, row, pair++};
                            });
    }
  });
  const keyed_row* const sorted = radix_sort(ctx, items, items + pairs, pairs, window.bits);

  const auto starts_output = [sorted](int64_t i) {
    return i == 0 || sorted[i].key != sorted[i - 1].key;
  };
  const output_slots output_rows(ctx, pairs, [&](int64_t begin, int64_t end) {
    int64_t found = 0;
    for (int64_t i = begin; i < end; ++i) found += starts_output(i) ? 1 : 0;
    return found;
  });
  if (!map.reserved) map.allocate_outputs(ctx, window.shape, output_rows.total());
  const site_writer outputs = storage_access::storage(map.output);
  output_rows.fill([&](int64_t begin, int64_t end, int64_t first_row) {
    int32_t starts[output_slots::grain + 1];
    int64_t found = 0;
    for (int64_t i = begin; i < end; ++i) {
      starts[found] = static_cast<int32_t>(i);
      found += starts_output(i) ? 1 : 0;
      map.inputs_of.members.data()[i] = sorted[i].row;
      if (map.rule.has_taps) map.inputs_of.taps.data()[i] = taps[sorted[i].pair];
      map.outputs_of.members.data()[sorted[i].pair] = static_cast<int32_t>(first_row + found - 1);
    }
    const keyed_site_writer writer(outputs);
    for (int64_t i = 0; i < found && first_row + i <= outputs.capacity; ++i) {
      map.inputs_of.begin.data()[first_row + i] = starts[i];
      if (first_row + i < outputs.capacity) writer.write(first_row + i, sorted[starts[i]].key);
    }
  });
  std::copy_n(pair_begin, inputs.count + 1, map.outputs_of.begin.data());
  if (map.rule.has_taps) std::copy_n(taps, pairs, map.outputs_of.taps.data());
  outputs.write_count(output_rows.total());
  for (int64_t row = output_rows.total(); row <= outputs.capacity; ++row) {
    map.inputs_of.begin(row) = static_cast<int32_t>(pairs);
    if (row < outputs.capacity) outputs.write_unused(row);
  }
}

STRIDA_CPU_DEFINITION void build_kernel_map(context& ctx, const site_list& inputs,
                                            const site_window& window,
                                            kernel_map<host_space>& map) {
  (map.is_submanifold() ? map_submanifold : map_by_sorting)(ctx, inputs, window, map);
}

}  // namespace strida::detail::STRIDA_CPU

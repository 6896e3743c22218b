#pragma once

// Builds a kernel map by sorting its pairs by their outputs' keys.

#include <strida/gpu/kernels/sparse/sites/sites.hpp>
#include <strida/ops/sparse/kernel_map.hpp>

namespace strida::detail::gpu {

/// Each input has `most` slots, in the order of the sites. An item's value is its slot by row.
struct list_pairs_body {
  site_list inputs;
  site_window window;
  bool takes_repeats;
  int64_t most;
  site_items items;
  int32_t* begin;
  int32_t* taps;  // by slot, or null

  STRIDA_KERNEL void operator()(int64_t i) const {
    begin[i] = static_cast<int32_t>(i * most);
    if (i == inputs.count) return;
    const int64_t row = inputs.rows[i];
    int64_t slot = i * most;
    window.for_each_output(input_site(inputs, i, takes_repeats), [&](int64_t key, int32_t tap) {
      if (taps != nullptr) taps[slot + (row - i) * most] = tap;
      items.keys[slot++] = to_unsigned(key);
    });
    for (; slot < (i + 1) * most; ++slot) items.keys[slot] = std::uint64_t{1} << window.bits;
    for (int64_t k = 0; k < most; ++k)
      items.values[i * most + k] = static_cast<int32_t>(row * most + k);
  }
};

/// Thread i serves both pair i and output row i.
struct write_pairs_body {
  site_items sorted;
  const int32_t* numbers;  // of each pair's output, from 1
  int64_t pairs;
  int32_t most;
  std::uint64_t unused;
  site_writer outputs;
  int32_t* input_begin;
  int32_t* input_rows;
  int32_t* output_rows;
  int32_t* input_taps;  // or null
  const int32_t* output_taps;

  STRIDA_KERNEL void operator()(int64_t i) const {
    const int64_t needed = pairs > 0 ? numbers[pairs - 1] : 0;
    if (i == 0) outputs.write_count(needed);
    if (i >= needed && i <= outputs.capacity) {
      input_begin[i] = static_cast<int32_t>(
          first_where(pairs, [&](int64_t k) { return sorted.keys[k] == unused; }));
      if (i < outputs.capacity) outputs.write_unused(i);
    }
    if (i >= pairs) return;
    const std::uint64_t key = sorted.keys[i];
    const int32_t row = key == unused ? highest<int32_t> : numbers[i] - 1;
    input_rows[i] = sorted.values[i] / most;
    output_rows[sorted.values[i]] = row;
    if (input_taps != nullptr && key != unused) input_taps[i] = output_taps[sorted.values[i]];
    if (key == unused || (i > 0 && key == sorted.keys[i - 1]) || row > outputs.capacity) return;
    input_begin[row] = static_cast<int32_t>(i);
    if (row < outputs.capacity)
      outputs.write(row, unravel(static_cast<int64_t>(key), outputs.shape),
                    static_cast<int64_t>(key));
  }
};

template <class Gpu>
void map_by_sorting(context<Gpu>& ctx, const site_list& inputs, const site_window& window,
                    kernel_map<typename Gpu::space>& map) {
  const int64_t most = window.most_outputs();
  const int64_t pairs = inputs.count * most;
  const std::uint64_t unused = std::uint64_t{1} << window.bits;
  if (!map.reserved) map.allocate_inputs(ctx, pairs);
  const site_items items(ctx, pairs);
  ctx.for_each_index(inputs.count + 1,
                     list_pairs_body{inputs, window, map.rule.takes_repeats, most, items,
                                     map.outputs_of.begin.data(), map.outputs_of.taps.data()});
  const site_items by_output = sorted(ctx, items, pairs, window.bits + 1);
  const int32_t* const numbers = number_keys(ctx, by_output.keys, pairs, unused, items.values);
  if (!map.reserved)
    map.allocate_outputs(ctx, window.shape, pairs > 0 ? ctx.read_back(numbers + pairs - 1) : 0);
  const site_writer outputs = storage_access::storage(map.output);
  ctx.for_each_index(std::max(pairs, outputs.capacity + 1),
                     write_pairs_body{by_output, numbers, pairs, static_cast<int32_t>(most), unused,
                                      outputs, map.inputs_of.begin.data(),
                                      map.inputs_of.members.data(), map.outputs_of.members.data(),
                                      map.inputs_of.taps.data(), map.outputs_of.taps.data()});
}

}  // namespace strida::detail::gpu

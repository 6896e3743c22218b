#pragma once

// What a window map has beyond a pool's: submanifold neighbours, and the order of its rows.

#include <algorithm>
#include <strida/gpu/kernels/sparse/sites/links.hpp>

namespace strida::detail::gpu {

/// A thread takes one line of one site's taps, along the last axis. It runs twice, to count the
/// neighbours and then to list them.
template <bool Lists>
struct find_neighbours_body {
  site_list sites;
  site_window window;
  int64_t lines;
  int32_t* counts;      // by row, and then by line
  const int32_t* ends;  // their running sums
  int32_t* members;
  int32_t* taps;
  int32_t* mirrored_taps;

  STRIDA_KERNEL void operator()(int64_t i) const {
    int32_t slot = Lists && i > 0 ? ends[i - 1] : 0;
    if (Lists && slot == ends[i]) return;
    for_each_neighbour(i / lines, static_cast<int>(i % lines), [&](int32_t row, int32_t tap) {
      if constexpr (Lists) {
        members[slot] = row;
        taps[slot] = tap;
        mirrored_taps[slot] = static_cast<int32_t>(window.taps() - 1 - tap);
      }
      ++slot;
    });
    if constexpr (!Lists) counts[i] = slot;
  }

 private:
  template <class Visit>
  STRIDA_KERNEL void for_each_neighbour(int64_t row, int line, const Visit& visit) const {
    dims<4> cell = sites.site(row);
    const auto height = static_cast<int>(window.axes[1].kernel);
    cell[1] += line / height * window.axes[0].dilation - window.axes[0].padding;
    cell[2] += line % height * window.axes[1].dilation - window.axes[1].padding;
    if (!site_inside(cell, sites.shape)) return;
    const window_axis& across = window.axes[2];
    int64_t at = -1;
    for (int64_t k = 0; k < across.kernel; ++k) {
      const int64_t step = k * across.dilation - across.padding;
      if (cell[3] + step < 0 || cell[3] + step >= sites.shape[3]) continue;
      const int64_t key = site_key(cell, sites.shape) + step;
      // After the first search, the next cell's site can only be the next in the list.
      if (at < 0 || across.dilation > 1)
        at = first_where(sites.count, [&](int64_t place) { return sites.keys[place] >= key; });
      if (at < sites.count && sites.keys[at] == key)
        visit(sites.rows[at++], static_cast<int32_t>(line * across.kernel + k));
    }
  }
};

struct copy_sites_body {
  site_list sites;
  site_writer copy;
  const int32_t* ends;
  int64_t lines;
  int32_t* begin;

  STRIDA_KERNEL void operator()(int64_t row) const {
    begin[row] = row > 0 ? ends[row * lines - 1] : 0;
    if (row == sites.count)
      return copy.write_count(first_where(row, [&](int64_t i) { return sites.keys[i] == no_key; }));
    copy.write(row, sites.site(row), sites.keys[row]);
    copy.rows[row] = sites.rows[row];
  }
};

template <class Gpu>
void link_submanifold(context<Gpu>& ctx, const site_list& sites, const site_window& window,
                      link_storage<typename Gpu::space>& map) {
  map.check_pairs(sites.count * window.taps());
  const int64_t lines = window.axes[0].kernel * window.axes[1].kernel;
  const int64_t count = sites.count * lines;
  auto* const counts = ctx.memory.template take<int32_t>(count);
  ctx.for_each_index(count,
                     find_neighbours_body<false>{sites, window, lines, counts, {}, {}, {}, {}});
  const int32_t* const ends = running_sums(ctx, counts, count);
  if (!map.reserved) {
    map.allocate_inputs(ctx, count > 0 ? ctx.read_back(ends + count - 1) : 0);
    map.allocate_outputs(ctx, sites.shape, sites.count);
  }
  ctx.for_each_index(count, find_neighbours_body<true>{sites,
                                                       window,
                                                       lines,
                                                       {},
                                                       ends,
                                                       map.inputs_of.rows.data(),
                                                       map.inputs_of.taps.data(),
                                                       map.outputs_of.taps.data()});
  ctx.for_each_index(sites.count + 1, copy_sites_body{sites, storage_access::storage(map.output),
                                                      ends, lines, map.inputs_of.begin.data()});
}

/// A bit for each tap that a row has. In a larger kernel, neighbouring taps share one.
struct key_masks_body {
  neighbours lists;
  const int32_t* taps;
  int64_t sources;
  int taps_for_each_bit;
  keyed_values<std::uint32_t> items;

  STRIDA_KERNEL void operator()(int64_t row) const {
    std::uint32_t mask = 0;
    for (int32_t i = lists.begin[row], end = lists.begin[row + 1]; i < end; ++i) {
      if (lists.rows[i] < sources) mask |= 1U << taps[i] / taps_for_each_bit;
    }
    items.keys[row] = mask;
    items.values[row] = static_cast<int32_t>(row);
  }
};

template <class Gpu>
void order_by_taps(context<Gpu>& ctx, neighbour_storage<typename Gpu::space>& lists,
                   int64_t sources, int64_t taps) {
  const int64_t count = lists.order.size();
  const auto taps_for_each_bit = static_cast<int>(ceil_div(taps, 32));
  const keyed_values<std::uint32_t> items(ctx, count);
  ctx.for_each_index(count,
                     key_masks_body{lists, lists.taps.data(), sources, taps_for_each_bit, items});
  sort_into(ctx, items, {ctx.memory.template take<std::uint32_t>(count), lists.order.data()}, count,
            static_cast<int>(ceil_div(taps, taps_for_each_bit)));
}

template <class Gpu>
void link_window(context<Gpu>& ctx, const site_list& inputs, const site_window& window,
                 link_storage<typename Gpu::space>& map) {
  map.is_submanifold() ? link_submanifold(ctx, inputs, window, map)
                       : link_sites(ctx, inputs, window, map);
}

template <class Gpu>
void order_rows(context<Gpu>& ctx, link_storage<typename Gpu::space>& map) {
  order_by_taps(ctx, map.inputs_of, map.input_count, product(map.rule.kernel));
  order_by_taps(ctx, map.outputs_of, map.output.size(), product(map.rule.kernel));
}

}  // namespace strida::detail::gpu

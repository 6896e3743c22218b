#pragma once

// Finds each site's neighbours among the sites.

#include <strida/gpu/engine/runs.hpp>
#include <strida/gpu/primitives/sort.hpp>
#include <strida/ops/sparse/kernel_map.hpp>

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
  int32_t* taps;  // or null
  int32_t* mirrored_taps;

  STRIDA_KERNEL void operator()(int64_t thread) const {
    const int64_t place = thread / lines;
    const auto line = static_cast<int>(thread % lines);
    const int64_t i = sites.rows[place] * lines + line;
    int32_t slot = Lists && i > 0 ? ends[i - 1] : 0;
    if (Lists && slot == ends[i]) return;
    for_each_neighbour(place, line, [&](int32_t row, int32_t tap) {
      if constexpr (Lists) {
        members[slot] = row;
        if (taps != nullptr) {
          taps[slot] = tap;
          mirrored_taps[slot] = static_cast<int32_t>(window.taps() - 1 - tap);
        }
      }
      ++slot;
    });
    if constexpr (!Lists) counts[i] = slot;
  }

 private:
  template <class Visit>
  STRIDA_KERNEL void for_each_neighbour(int64_t own, int line, const Visit& visit) const {
    dims<4> cell = sites.site(sites.rows[own]);
    if (sites.keys[own] == no_key) {
      if (cell[0] >= 0 && line == lines / 2)
        visit(sites.rows[own], static_cast<int32_t>(window.taps() / 2));
      return;
    }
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
    if (row == sites.count) return copy.write_count(sites.used());
    copy.write(row, sites.site(row), sites.keys[row]);
    copy.rows[row] = sites.rows[row];
  }
};

template <class Gpu>
void map_submanifold(context<Gpu>& ctx, const site_list& sites, const site_window& window,
                     kernel_map<typename Gpu::space>& map) {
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
                                                       map.inputs_of.members.data(),
                                                       map.inputs_of.taps.data(),
                                                       map.outputs_of.taps.data()});
  ctx.for_each_index(sites.count + 1, copy_sites_body{sites, storage_access::storage(map.output),
                                                      ends, lines, map.inputs_of.begin.data()});
}

}  // namespace strida::detail::gpu

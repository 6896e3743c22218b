#pragma once

// Builds sets of sites from coordinates, or from a dense array.

#include <algorithm>
#include <strida/cpu/primitives/sites.hpp>

namespace strida::detail::STRIDA_CPU {

/// Moves the repeats to the end and takes their keys, or refuses them.
inline void set_repeats_aside(keyed_row* sorted, int64_t count, keyed_row* spare,
                              const site_writer& sites) {
  int64_t distinct = 0;
  for (int64_t i = 0; i < count; ++i) {
    if (distinct == 0 || sorted[i].key != sorted[distinct - 1].key) {
      sorted[distinct++] = sorted[i];
    } else if (sites.allows_repeats) {
      spare[i - distinct] = {no_key, sorted[i].row, 0};
    } else {
      fail_site_repeated(unravel(sorted[i].key, sites.shape));
    }
  }
  std::copy_n(spare, count - distinct, sorted + distinct);
}

/// Checks everything before it writes, so that an error leaves `sites` as it was.
template <class Coordinates>
void index_sites(context& ctx, const Coordinates& coordinates, const int32_t* given,
                 const site_writer& sites) {
  const dims<4>& shape = sites.shape;
  const int64_t needed = given != nullptr ? *given : coordinates.extent(0);
  const int64_t count = std::clamp<int64_t>(needed, 0, sites.capacity);
  auto* const items = ctx.memory.take<keyed_row>(2 * count);
  for_each_range(ctx, count, output_slots::grain, 8, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const dims<4> site = site_at(coordinates, row);
      items[row] = {site_inside(site, shape) ? site_key(site, shape) : -1,
                    static_cast<int32_t>(row), 0};
    }
  });
  bool ascending = true;
  for (int64_t row = 0; row < count; ++row) {
    if (items[row].key < 0) fail_site_outside(site_at(coordinates, row), row, shape);
    ascending &= row == 0 || items[row - 1].key < items[row].key;
  }
  keyed_row* const sorted = ascending ? items
                                      : radix_sort(ctx, items, items + count, count,
                                                   key_bits("make_sites", "shape", shape));
  if (!ascending) set_repeats_aside(sorted, count, sorted == items ? items + count : items, sites);
  for_each_range(ctx, count, output_slots::grain, 8, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      sites.write(i, site_at(coordinates, i), sorted[i].key);
      sites.rows[i] = sorted[i].row;
    }
  });
  for (int64_t row = count; row < sites.capacity; ++row) sites.write_unused(row);
  sites.write_count(needed);
}

template <class Dense>
site_storage<host_space> nonzero_sites(context& ctx, const Dense& dense) {
  const dims<4> shape{dense.extent(0), dense.extent(1), dense.extent(2), dense.extent(3)};
  const auto for_each_nonzero = [&](int64_t begin, int64_t end, const auto& visit) {
    while (begin < end) {
      const dims<4> site = unravel(begin, shape);
      const auto* const line = &dense(site[0], site[1], site[2], 0, 0);
      for (int64_t w = site[3]; w < shape[3] && begin < end; ++w, ++begin) {
        int64_t c = 0;
        while (c < dense.extent(4) && line[w * dense.stride(3) + c * dense.stride(4)] == 0) ++c;
        if (c < dense.extent(4)) visit(begin);
      }
    }
  };
  const output_slots slots(ctx, dense.size() > 0 ? product(shape) : 0,
                           [&](int64_t begin, int64_t end) {
                             int64_t found = 0;
                             for_each_nonzero(begin, end, [&](int64_t) { ++found; });
                             return found;
                           });
  if (slots.total() > max_sites)
    fail("find_sites", "dense", "fewer than 2^31 sites", slots.total());
  auto sites = allocate_sites(ctx, shape, slots.total());
  site_writer(sites).write_count(slots.total());
  slots.fill([&](int64_t begin, int64_t end, int64_t row) {
    const keyed_site_writer writer(sites);
    for_each_nonzero(begin, end, [&](int64_t key) { writer.write(row++, key); });
  });
  return sites;
}

}  // namespace strida::detail::STRIDA_CPU

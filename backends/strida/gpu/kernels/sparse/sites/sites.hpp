#pragma once

// Builds sets of sites from sorted 64-bit keys. Every array has a size that the
// host knows beforehand, and unused slots carry a key that sorts last, so only the forms that
// return an exact size ever wait for the device.

#include <cstdint>
#include <strida/gpu/engine/runs.hpp>
#include <strida/gpu/primitives/sort.hpp>
#include <strida/ops/sparse/sparse_sites.hpp>

namespace strida::detail::gpu {

using site_items = keyed_values<std::uint64_t>;

inline void raise_site_outside(const int64_t* d) {
  fail_site_outside({d[0], d[1], d[2], d[3]}, d[4], {d[5], d[6], d[7], d[8]});
}
inline void raise_site_repeated(const int64_t* d) { fail_site_repeated({d[0], d[1], d[2], d[3]}); }

/// A site outside the grid is reported, and its row is left unused.
template <class Gpu, class Coordinates>
struct key_sites_body {
  Coordinates coordinates;
  const int32_t* given;
  site_writer sites;
  site_items items;
  std::uint64_t unused;
  fault_reporter<Gpu> report;

  STRIDA_KERNEL void operator()(int64_t row) const {
    const int64_t needed = given != nullptr ? *given : coordinates.extent(0);
    if (row == sites.capacity) return sites.write_count(needed);
    items.keys[row] = unused;
    items.values[row] = static_cast<int32_t>(row);
    if (row >= needed) return sites.write_unused(row);
    const dims<4> site = site_at(coordinates, row);
    const dims<4>& shape = sites.shape;
    if (!site_inside(site, shape)) {
      report(site[0], site[1], site[2], site[3], row, shape[0], shape[1], shape[2], shape[3]);
      return sites.write_unused(row);
    }
    items.keys[row] = to_unsigned(site_key(site, shape));
    sites.write(row, site, site_key(site, shape));
  }
};

struct flag_new_keys_body {
  const std::uint64_t* keys;
  std::uint64_t unused;
  int32_t* flags;

  STRIDA_KERNEL void operator()(int64_t i) const {
    flags[i] = keys[i] != unused && (i == 0 || keys[i] != keys[i - 1]) ? 1 : 0;
  }
};

/// For each of the sorted `keys`, how many distinct ones there are up to it, `unused` aside.
template <class Gpu>
const int32_t* number_keys(context<Gpu>& ctx, const std::uint64_t* keys, int64_t count,
                           std::uint64_t unused, int32_t* spare) {
  ctx.for_each_index(count, flag_new_keys_body{keys, unused, spare});
  return running_sums(ctx, spare, count);
}

template <class Gpu>
struct order_sites_body {
  site_items sorted;
  const int32_t* numbers;  // of the keys, or null if repeats are errors
  site_writer sites;
  std::uint64_t unused;
  fault_reporter<Gpu> report;

  STRIDA_KERNEL void operator()(int64_t i) const {
    const std::uint64_t key = sorted.keys[i];
    const bool repeats = i > 0 && key != unused && key == sorted.keys[i - 1];
    const bool has_key = key != unused && !(repeats && numbers != nullptr);
    int64_t place = i;
    if (numbers != nullptr) {
      place = has_key ? numbers[i] - 1 : numbers[sites.capacity - 1] + i - numbers[i];
    } else if (repeats) {
      const dims<4> site = unravel(static_cast<int64_t>(key), sites.shape);
      report(site[0], site[1], site[2], site[3]);
    }
    sites.keys[place] = has_key ? static_cast<int64_t>(key) : no_key;
    sites.rows[place] = sorted.values[i];
  }
};

template <class Gpu, class Coordinates>
void index_sites(context<Gpu>& ctx, const Coordinates& coordinates, const int32_t* given,
                 const site_writer& sites) {
  const int bits = key_bits("make_sites", "shape", sites.shape);
  const std::uint64_t unused = std::uint64_t{1} << bits;
  const site_items items(ctx, sites.capacity);
  ctx.for_each_index(sites.capacity + 1,
                     key_sites_body<Gpu, Coordinates>{coordinates, given, sites, items, unused,
                                                      ctx.reporter(raise_site_outside)});
  const site_items by_key = sorted(ctx, items, sites.capacity, bits + 1);
  const int32_t* const numbers =
      sites.allows_repeats ? number_keys(ctx, by_key.keys, sites.capacity, unused, items.values)
                           : nullptr;
  ctx.for_each_index(sites.capacity, order_sites_body<Gpu>{by_key, numbers, sites, unused,
                                                           ctx.reporter(raise_site_repeated)});
}

template <class Dense>
struct flag_nonzero_body {
  Dense dense;
  dims<4> shape;
  int32_t* flags;

  STRIDA_KERNEL void operator()(int64_t cell) const {
    const dims<4> site = unravel(cell, shape);
    int64_t c = 0;
    while (c < dense.extent(4) &&
           convert<double>(dense(site[0], site[1], site[2], site[3], c)) == 0)
      ++c;
    flags[cell] = c < dense.extent(4) ? 1 : 0;
  }
};

struct write_flagged_body {
  const int32_t* flags;
  const int32_t* numbers;
  int64_t cells;
  site_writer sites;

  STRIDA_KERNEL void operator()(int64_t cell) const {
    if (cell == cells) return sites.write_count(sites.capacity);
    if (flags[cell] != 0) sites.write(numbers[cell] - 1, unravel(cell, sites.shape), cell);
  }
};

template <class Gpu, class Dense>
site_storage<typename Gpu::space> nonzero_sites(context<Gpu>& ctx, const Dense& dense) {
  const dims<4> shape{dense.extent(0), dense.extent(1), dense.extent(2), dense.extent(3)};
  const int64_t cells = product(shape);
  if (cells > max_sites)
    fail("find_sites", "dense", "fewer than 2^31 cells on a GPU", dense.shape());
  auto* const flags = ctx.memory.template take<int32_t>(cells);
  ctx.for_each_index(cells, flag_nonzero_body<Dense>{dense, shape, flags});
  const int32_t* const numbers = running_sums(ctx, flags, cells);
  auto sites = allocate_sites(ctx, shape, cells > 0 ? ctx.read_back(numbers + cells - 1) : 0);
  ctx.for_each_index(cells + 1, write_flagged_body{flags, numbers, cells, sites});
  return sites;
}

}  // namespace strida::detail::gpu

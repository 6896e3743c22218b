#pragma once

// Builds sets of sites, and the neighbour map between two of them.

#include <algorithm>
#include <strida/cpu/sparse/sort.hpp>
#include <strida/ops/sparse/sparse_max_pool3d.hpp>

namespace strida::detail::STRIDA_CPU {

/// Stores sites that arrive in ascending order of their keys.
class sorted_site_writer {
 public:
  explicit sorted_site_writer(const site_writer& sites) : sites_(sites) {}

  void write(int64_t row, int64_t key) {
    // Most sites share a line with the one before, which saves the divisions.
    site_[3] += key - std::exchange(key_, key);
    if (site_[3] >= sites_.shape[3]) site_ = unravel(key, sites_.shape);
    sites_.write(row, site_, key);
  }

 private:
  site_writer sites_;
  int64_t key_ = 0;
  dims<4> site_;
};

struct keyed_row {
  int64_t key;
  int32_t row;
  int32_t pair;  // in a neighbour map, the pair's place in `outputs_of`
};

/// Checks everything before it writes, so that an error leaves `sites` as it was.
template <class Coordinates>
void index_sites(cpu_context& context, const Coordinates& coordinates, const int32_t* given,
                 const site_writer& sites) {
  const dims<4>& shape = sites.shape;
  const int64_t needed = given != nullptr ? *given : coordinates.extent(0);
  const int64_t count = std::clamp<int64_t>(needed, 0, sites.capacity);
  auto* const items = context.memory.take<keyed_row>(2 * count);
  for_each_range(context, count, output_slots::grain, 8, [&](int64_t begin, int64_t end) {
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
  const keyed_row* const sorted = ascending ? items
                                            : radix_sort(context, items, items + count, count,
                                                         key_bits("make_sites", "shape", shape));
  for (int64_t i = 1; i < count && !ascending; ++i) {
    if (sorted[i].key == sorted[i - 1].key) fail_site_repeated(unravel(sorted[i].key, shape));
  }
  for_each_range(context, count, output_slots::grain, 8, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      sites.write(i, site_at(coordinates, i), sorted[i].key);
      sites.rows[i] = sorted[i].row;
    }
  });
  for (int64_t row = count; row < sites.capacity; ++row) sites.write_unused(row);
  sites.write_count(needed);
}

template <class Dense>
site_storage<host_space> nonzero_sites(cpu_context& context, const Dense& dense) {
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
  const output_slots slots(context, dense.size() > 0 ? product(shape) : 0,
                           [&](int64_t begin, int64_t end) {
                             int64_t found = 0;
                             for_each_nonzero(begin, end, [&](int64_t) { ++found; });
                             return found;
                           });
  if (slots.total() > max_sites)
    fail("find_sites", "dense", "fewer than 2^31 sites", slots.total());
  auto sites = allocate_sites(context, shape, slots.total());
  site_writer(sites).write_count(slots.total());
  slots.fill([&](int64_t begin, int64_t end, int64_t row) {
    sorted_site_writer writer(sites);
    for_each_nonzero(begin, end, [&](int64_t key) { writer.write(row++, key); });
  });
  return sites;
}

/// Lists every (output, input) pair in the order of the inputs' sites, and sorts stably by output.
/// The map is written last, so that running out of memory leaves a reserved one as it was.
inline void link_sites(cpu_context& context, const site_list& inputs, const pool_window& window,
                       pool_storage<host_space>& map) {
  auto* const pair_begin = context.memory.take<int32_t>(inputs.count + 1);
  int32_t* const pair_counts = pair_begin + 1;
  const output_slots pair_slots(context, inputs.count, [&](int64_t begin, int64_t end) {
    int64_t pairs = 0;
    for (int64_t i = begin; i < end; ++i) {
      const int64_t count = window.output_count(inputs.site(inputs.rows[i]));
      pair_counts[inputs.rows[i]] = static_cast<int32_t>(count);
      pairs += count;
    }
    return pairs;
  });
  const int64_t pairs = pair_slots.total();
  if (!map.reserved) map.allocate_inputs(context, pairs);
  pair_begin[0] = 0;
  std::partial_sum(pair_counts, pair_counts + inputs.count, pair_counts);

  auto* const items = context.memory.take<keyed_row>(2 * pairs);
  pair_slots.fill([&](int64_t begin, int64_t end, int64_t slot) {
    const pool_window local = window;
    for (int64_t i = begin; i < end; ++i) {
      const int32_t row = inputs.rows[i];
      int32_t pair = pair_begin[row];
      local.for_each_output(inputs.site(row), [&](int64_t key) {
        items[slot++] = {key, row, pair++};
      });
    }
  });
  const keyed_row* const sorted = radix_sort(context, items, items + pairs, pairs, window.bits);

  const auto starts_output = [sorted](int64_t i) {
    return i == 0 || sorted[i].key != sorted[i - 1].key;
  };
  const output_slots output_rows(context, pairs, [&](int64_t begin, int64_t end) {
    int64_t found = 0;
    for (int64_t i = begin; i < end; ++i) found += starts_output(i) ? 1 : 0;
    return found;
  });
  if (!map.reserved) map.allocate_outputs(context, window.shape, output_rows.total());
  const site_writer outputs = storage_access::storage(map.output);
  output_rows.fill([&](int64_t begin, int64_t end, int64_t first_row) {
    int32_t starts[output_slots::grain + 1];
    int64_t found = 0;
    for (int64_t i = begin; i < end; ++i) {
      starts[found] = static_cast<int32_t>(i);
      found += starts_output(i) ? 1 : 0;
      map.inputs_of.rows.data()[i] = sorted[i].row;
      map.outputs_of.rows.data()[sorted[i].pair] = static_cast<int32_t>(first_row + found - 1);
    }
    sorted_site_writer writer(outputs);
    for (int64_t i = 0; i < found && first_row + i <= outputs.capacity; ++i) {
      map.inputs_of.begin.data()[first_row + i] = starts[i];
      if (first_row + i < outputs.capacity) writer.write(first_row + i, sorted[starts[i]].key);
    }
  });
  std::copy_n(pair_begin, inputs.count + 1, map.outputs_of.begin.data());
  outputs.write_count(output_rows.total());
  for (int64_t row = output_rows.total(); row <= outputs.capacity; ++row) {
    map.inputs_of.begin(row) = static_cast<int32_t>(pairs);
    if (row < outputs.capacity) outputs.write_unused(row);
  }
}

}  // namespace strida::detail::STRIDA_CPU

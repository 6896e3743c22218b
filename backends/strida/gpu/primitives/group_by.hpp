#pragma once

// Lists rows by their keys, with a stable sort unless they are in order.

#include <strida/gpu/engine/runs.hpp>
#include <strida/gpu/primitives/sort.hpp>
#include <strida/ops/groups/row_keys.hpp>

namespace strida::detail::gpu {

inline void raise_key(const int64_t* d) {
  const key_range range{bit_cast<const char*>(d[0]), bit_cast<const char*>(d[1]), d[2], d[3], d[4]};
  d[7] != 0 ? range.refuse_fall(d[5], d[6]) : range.refuse(d[5], d[6]);
}

/// A key out of range is reported, unless it is to be dropped, and reads as the number of groups.
template <class Gpu>
struct checked_keys {
  row_keys keys;
  fault_reporter<Gpu> report;

  checked_keys(const context<Gpu>& ctx, const row_keys& given)
      : keys(given), report(ctx.reporter(raise_key)) {}

  STRIDA_KERNEL int64_t operator[](int64_t row) const {
    const int64_t key = keys[row];
    const bool falls = keys.falls_at(row);
    if (keys.is_inside(key) && !falls) return key;
    if (falls || (!keys.drops && !keys.allows(key)))
      report(reinterpret_cast<int64_t>(keys.operation), reinterpret_cast<int64_t>(keys.argument),
             keys.groups, keys.least, keys.width, key, row, falls);
    return keys.groups;
  }
};

template <class Gpu>
struct check_keys_body {
  checked_keys<Gpu> keys;

  STRIDA_KERNEL void operator()(int64_t row) const { static_cast<void>(keys[row]); }
};

template <class Gpu>
void check_keys(context<Gpu>& ctx, const row_keys& keys) {
  ctx.for_each_index(keys.rows, check_keys_body<Gpu>{{ctx, keys}});
}

template <class Gpu>
struct key_rows_body {
  checked_keys<Gpu> keys;
  keyed_values<std::uint32_t> items;

  STRIDA_KERNEL void operator()(int64_t row) const {
    items.keys[row] = static_cast<std::uint32_t>(keys[row]);
    items.values[row] = static_cast<int32_t>(row);
  }
};

struct find_groups_body {
  const std::uint32_t* keys;
  int32_t rows;
  int32_t* begin;

  STRIDA_KERNEL void operator()(int64_t group) const {
    begin[group] = first_where(rows, [&](int32_t slot) { return keys[slot] >= group; });
  }
};

/// Lists the values of `groups` keys, and then those of the greater keys, up to `last_key`.
template <class Gpu>
void list_by_key(context<Gpu>& ctx, const keyed_values<std::uint32_t>& items, int64_t rows,
                 int64_t last_key, int64_t groups, int32_t* begin, int32_t* members) {
  const keyed_values<std::uint32_t> by_key(ctx.memory.template take<std::uint32_t>(rows), members);
  sort_into(ctx, items, by_key, rows, std::max(bits_for(last_key + 1), 1));
  ctx.for_each_index(groups + 1, find_groups_body{by_key.keys, static_cast<int32_t>(rows), begin});
}

/// Thread i serves both slot i and group i. Rows with negative keys move from the front to the end.
/// A search never goes back as its key grows, so even keys that fall give lists within the rows.
template <class Gpu>
struct list_sorted_rows_body {
  checked_keys<Gpu> checked;
  int32_t* begin;
  int32_t* members;

  STRIDA_KERNEL void operator()(int64_t i) const {
    const row_keys& keys = checked.keys;
    const auto first_with = [&](int64_t least) {
      return first_where(keys.rows, [&](int64_t row) { return keys[row] >= least; });
    };
    const int64_t dropped = keys.rows > 0 && keys[0] < 0 ? first_with(0) : 0;
    if (i <= keys.groups) begin[i] = static_cast<int32_t>(first_with(i) - dropped);
    if (i >= keys.rows) return;
    static_cast<void>(checked[i]);
    members[i] = static_cast<int32_t>(i + dropped - (i + dropped < keys.rows ? 0 : keys.rows));
  }
};

template <class Gpu>
void group_rows(context<Gpu>& ctx, const row_keys& keys, int32_t* begin, int32_t* members) {
  if (keys.sorted) {
    return ctx.for_each_index(std::max(keys.rows, keys.groups + 1),
                              list_sorted_rows_body<Gpu>{{ctx, keys}, begin, members});
  }
  const keyed_values<std::uint32_t> items(ctx, keys.rows);
  ctx.for_each_index(keys.rows, key_rows_body<Gpu>{{ctx, keys}, items});
  list_by_key(ctx, items, keys.rows, keys.groups, keys.groups, begin, members);
}

}  // namespace strida::detail::gpu

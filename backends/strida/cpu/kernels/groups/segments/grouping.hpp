#pragma once

// A counting sort.

#include <algorithm>
#include <numeric>
#include <strida/cpu/kernels/groups/segments/interface.hpp>

namespace strida::detail::STRIDA_CPU {

STRIDA_CPU_DEFINITION void check_keys(context& ctx, const row_keys& keys) {
  bool has_outside = false;
  const bool is_packed = !keys.wide && keys.stride == 1;
  for_each_range(ctx, keys.rows, 1 << 14, 1, [=, &has_outside](int64_t begin, int64_t end) {
    bool inside = true;
    if (is_packed) {
      // Blocks of a fixed size are what -O2 makes vectors of.
      constexpr int block = 64;
      const auto least = static_cast<int32_t>(keys.least);
      const auto last = convert<int32_t>(keys.groups - 1);
      int32_t outside = 0;
      for (; begin + block <= end; begin += block) {
        const int32_t* const some = static_cast<const int32_t*>(keys.data) + begin;
        for (int i = 0; i < block; ++i)
          outside |= int32_t{some[i] < least} | int32_t{some[i] > last};
      }
      inside = outside == 0;
    }
    for (int64_t row = begin; row < end; ++row) inside &= keys.allows(keys[row]);
    if (!inside) __atomic_store_n(&has_outside, true, __ATOMIC_RELAXED);
  });
  for (int64_t row = 0; has_outside && row < keys.rows; ++row) {
    if (!keys.allows(keys[row])) keys.refuse(keys[row], row);
  }
}

/// Each thread counts and then places its own range of the rows, if the groups are fewer than
/// those.
STRIDA_CPU_DEFINITION void group_rows(context& ctx, const row_keys& keys, int32_t* begin,
                                      int32_t* members) {
  const workspace::scope scope(ctx.memory);
  const int64_t buckets = keys.groups + 1;
  const int64_t parts = team::size_for(ctx, keys.rows / buckets, keys.rows);
  const int64_t grain = std::max<int64_t>(ceil_div(keys.rows, parts), 1);
  const int64_t pitch = buckets + int64_t{cache_line};
  auto* const cursors = ctx.memory.take<int32_t>(parts * pitch);
  std::fill_n(cursors, parts * pitch, 0);
  const auto for_each_row = [&](const auto& visit) {
    for_each_range(ctx, keys.rows, grain, 1, [=](int64_t first, int64_t end) {
      int32_t* const own = cursors + first / grain * pitch;
      for (int64_t row = first; row < end; ++row)
        visit(own[keys.is_inside(keys[row]) ? keys[row] : keys.groups]++, row);
    });
  };
  for_each_row([](int32_t, int64_t) {});
  for (int64_t part = 0; part < parts && !keys.drops; ++part) {
    if (cursors[part * pitch + keys.groups] > 0) check_keys(ctx, keys);
  }
  int32_t next = 0;
  for (int64_t group = 0; group < buckets; ++group) {
    begin[group] = next;
    for (int64_t part = 0; part < parts; ++part)
      next += std::exchange(cursors[part * pitch + group], next);
  }
  for_each_row([members](int32_t slot, int64_t row) { members[slot] = static_cast<int32_t>(row); });
}

}  // namespace strida::detail::STRIDA_CPU

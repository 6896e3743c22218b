#pragma once

// A counting sort.

#include <algorithm>
#include <strida/cpu/engine/threads.hpp>
#include <strida/cpu/primitives/buckets.hpp>
#include <utility>

namespace strida::detail::STRIDA_CPU {

/// Lists the rows by key_of(row), in ascending order: group g gets members[begin[g]] up to
/// members[begin[g + 1]]. Rows whose keys lie outside [0, groups) follow the last group. If there
/// are any, check() is called before anything is written, and may throw.
template <class Index, class Key, class Check>
void group_by(context& ctx, int64_t rows, int64_t groups, const Key& key_of, const Check& check,
              Index* begin, Index* members) {
  const workspace::scope scope(ctx.memory);
  // Each thread counts and then places its own range of the rows, if those outnumber the groups.
  const int64_t buckets = groups + 1;
  const int64_t parts = team::size_for(ctx, rows / buckets, rows);
  const int64_t grain = std::max<int64_t>(ceil_div(rows, parts), 1);
  const int64_t pitch = buckets + int64_t{cache_line};
  auto* const cursors = ctx.memory.take<Index>(parts * pitch);
  std::fill_n(cursors, parts * pitch, 0);
  const auto for_each_row = [&](const auto& visit) {
    for_each_range(ctx, rows, grain, 1, [=](int64_t first, int64_t end) {
      const auto bucket_of = [&](int64_t row) {
        const int64_t key = key_of(row);
        return key >= 0 && key < groups ? key : groups;
      };
      deal_out(first, end, cursors + first / grain * pitch, bucket_of, visit);
    });
  };
  for_each_row([](int64_t, int64_t) {});
  for (int64_t part = 0; part < parts; ++part) {
    if (cursors[part * pitch + groups] > 0) check();
  }
  Index next = 0;
  for (int64_t group = 0; group < buckets; ++group) {
    begin[group] = next;
    for (int64_t part = 0; part < parts; ++part)
      next += std::exchange(cursors[part * pitch + group], next);
  }
  for_each_row([members](int64_t row, int64_t slot) { members[slot] = static_cast<Index>(row); });
}

}  // namespace strida::detail::STRIDA_CPU

#pragma once

// The slots are cut into parts. Threads first fold the parts that lie within one group, so that a
// huge group is shared out. Then each takes a run of groups, and folds what is left of them.

#include <algorithm>
#include <strida/cpu/kernels/groups/segments/grouping.hpp>
#include <strida/cpu/simd/simd.hpp>

namespace strida::detail::STRIDA_CPU {
inline constexpr int64_t part_slots = 512;
}

#define STRIDA_CPU_KERNELS "strida/cpu/kernels/groups/segments/folds.inl"
#include <strida/cpu/simd/each_set.inl>

namespace strida::detail::STRIDA_CPU {

/// The first group from which on `holds`, or their count.
template <class Holds>
int64_t first_group_where(const row_lists& lists, const Holds& holds) {
  return std::partition_point(lists.begin, lists.begin + lists.count,
                              [&](const int32_t& begin) { return !holds(&begin - lists.begin); }) -
         lists.begin;
}

/// `Narrow` and `Wide` are one fold, from the two instruction sets.
template <class Narrow, class Wide, class T, class Out>
void fold_lists(context& ctx, const listed_rows<T>& rows, int option,
                const group_results<Out>& deliver) {
  const row_lists& lists = rows.lists;
  if (lists.count == 0 || rows.channels == 0) return;
  const auto fold_part = kernel_for(ctx, baseline::fold_part<Narrow, T>, avx2::fold_part<Wide, T>);
  const auto fold_groups =
      kernel_for(ctx, baseline::fold_groups<Narrow, T>, avx2::fold_groups<Wide, T>);
  const workspace::scope scope(ctx.memory);
  const int64_t state_size = round_up(rows.channels, 8) * (sizeof(T) == 8 ? 2 : 1);
  const int64_t slots = lists.begin[lists.count];
  const per_worker<double> parts{ctx.memory.take<double>(slots / part_slots * state_size),
                                 state_size};
  for_each_range(
      ctx, slots / part_slots, 1, part_slots * rows.channels, [&](int64_t part, int64_t) {
        const int64_t first = part * part_slots;
        const int64_t group =
            first_group_where(lists, [&](int64_t g) { return lists.begin[g + 1] > first; });
        if (lists.begin[group] <= first &&
            first + part_slots <= lists.begin[group] + lists.size(group))
          fold_part(rows, option, part, parts.data + part * state_size);
      });

  // A task starts with a tile, where its share of the slots and the groups together does.
  const int64_t tile_groups =
      round_up(ceil_div(l1_tile_bytes / int64_t{sizeof(Out)}, rows.channels), 16);
  const int64_t share = 4 * tile_groups;
  const auto start_of = [&](int64_t task) {
    const int64_t group =
        first_group_where(lists, [&](int64_t g) { return lists.begin[g] + g >= task * share; });
    return std::min(round_up(group, lists.count > share ? 16 : 1), lists.count);
  };
  const team crew(ctx, ceil_div(slots + lists.count, share), (slots + lists.count) * rows.channels);
  const auto states = crew.scratch<double>(state_size);
  const auto tiles = crew.scratch<Out>(std::min(tile_groups, lists.count) * rows.channels);
  crew.run([&](int worker, int64_t task) {
    for (int64_t first = start_of(task), end = start_of(task + 1); first < end;
         first += tile_groups) {
      const int64_t count = std::min(tile_groups, end - first);
      fold_groups(rows, option, first, first + count, parts, states[worker], tiles[worker]);
      deliver(first, count, tiles[worker]);
    }
  });
}

template <class T>
void segment_kernels<T>::sums(context& ctx, const listed_rows<T>& rows, bool averages,
                              const group_results<R>& deliver) {
  fold_lists<baseline::sum_of<T>, avx2::sum_of<T>>(ctx, rows, averages ? 1 : 0, deliver);
}

template <class T>
void segment_kernels<T>::extremes(context& ctx, const listed_rows<T>& rows, int sign,
                                  const group_results<R>& deliver) {
  fold_lists<baseline::extreme_of<T, R>, avx2::extreme_of<T, R>>(ctx, rows, sign, deliver);
}

template <class T>
void segment_kernels<T>::positions(context& ctx, const listed_rows<T>& rows, int sign,
                                   const group_results<int32_t>& deliver) {
  fold_lists<baseline::extreme_of<T, int32_t>, avx2::extreme_of<T, int32_t>>(ctx, rows, sign,
                                                                             deliver);
}

template <class R>
void segment_gradient_kernels<R>::spread(context& ctx, const row_lists& lists, const R* upstream,
                                         bool averages, const int32_t* winners,
                                         const sink<R, 2>& d_values) {
  if (product(d_values.shape) == 0) return;
  const workspace::scope scope(ctx.memory);
  auto* const owners = ctx.memory.take<int32_t>(lists.slots);
  std::fill_n(owners, lists.slots, -1);
  for (int32_t group = 0; group < lists.count; ++group) {
    const int32_t* const members = lists.members + lists.begin[group];
    for (int32_t i = 0, size = lists.size(group); i < size; ++i) owners[members[i]] = group;
  }
  const auto kernel = kernel_for(ctx, baseline::spread_rows<R>, avx2::spread_rows<R>);
  produce_tiles(ctx, d_values, 1, [&](const box<2>& part, R* tile) {
    kernel(lists, owners, upstream, d_values.shape[1], averages, winners, part, tile);
  });
}

template <class R>
void segment_gradient_kernels<R>::multiply_rows(context& ctx, const R* a, const row_keys& first,
                                                const R* b, const row_keys& second,
                                                int64_t channels, R* dots) {
  const auto kernel = kernel_for(ctx, baseline::dot_rows<R>, avx2::dot_rows<R>);
  for_each_range(ctx, first.rows, 1024, channels, [&](int64_t begin, int64_t end) {
    kernel(a, first, b, second, channels, begin, end, dots);
  });
}

}  // namespace strida::detail::STRIDA_CPU

#pragma once

// The slots are cut into parts. Threads first fold the parts that lie within one list, so that a
// hot segment is shared out. Then each takes a run of lists, and folds what is left of them.

#include <algorithm>
#include <strida/core/search.hpp>
#include <strida/cpu/primitives/channel_runs.hpp>
#include <strida/cpu/primitives/segment_reduce.hpp>
#include <utility>

namespace strida::detail::STRIDA_CPU {

inline constexpr int64_t part_slots = 512;
inline constexpr int64_t state_channels = 16;  // a state is padded to these, for any vector

template <class T, class Fold>
struct listed_rows {
  capped_lists<host_space> lists;
  view<const T, 2> rows;
  Fold fold;
};

/// Walks a list's slots in order. It calls merge(state) for each whole part, which is folded
/// already, and add(first, end) for the slots between them.
template <class Add, class Merge>
STRIDA_INLINE void for_each_piece(int64_t slot, int64_t stop, const per_worker<double>& parts,
                                  const Add& add, const Merge& merge) {
  for (int64_t next = 0; slot < stop; slot = next) {
    next = std::min((slot | (part_slots - 1)) + 1, stop);
    next - slot == part_slots ? merge(parts[slot / part_slots]) : add(slot, next);
  }
}

}  // namespace strida::detail::STRIDA_CPU

#define STRIDA_CPU_KERNELS "strida/cpu/primitives/segment_reduce/integers.inl"
#include <strida/cpu/simd/each_set.inl>
#define STRIDA_CPU_KERNELS "strida/cpu/primitives/segment_reduce/sums.inl"
#include <strida/cpu/simd/each_set.inl>
#define STRIDA_CPU_KERNELS "strida/cpu/primitives/segment_reduce/extremes.inl"
#define STRIDA_CPU_WITH_AVX512
#include <strida/cpu/simd/each_set.inl>

namespace strida::detail::STRIDA_CPU {

/// Both kernels come from one instruction set.
template <class... Sets>
auto kernels_among(const context& ctx) {
  return std::pair(kernel_for(ctx, Sets::fold_part...), kernel_for(ctx, Sets::fold_lists...));
}

template <class T, class Fold>
auto kernels_of(const context& ctx, const Fold&) {
  return kernels_among<baseline::integer_kernels<Fold>, avx2::integer_kernels<Fold>>(ctx);
}

template <class T, floating R>
auto kernels_of(const context& ctx, const floating_sum_fold<R>&) {
  return kernels_among<baseline::sum_kernels<T, R>, avx2::sum_kernels<T, R>>(ctx);
}

template <class T, floating R, nans Nans, ties Ties>
auto kernels_of(const context& ctx, const extreme_fold<R, Nans, Ties>&) {
  using narrow = baseline::extreme_kernels<T, R, Nans, Ties>;
  using wider = avx2::extreme_kernels<T, R, Nans, Ties>;
  if constexpr (Nans == nans::propagate && Ties == ties::all) {
    return kernels_among<narrow, wider, avx512::extreme_kernels<T, R, Nans, Ties>>(ctx);
  } else {
    return kernels_among<narrow, wider>(ctx);
  }
}

template <class T, class Fold>
void segment_reduce_kernel<T, Fold>::run(context& ctx, const capped_lists<host_space>& lists,
                                         const view<const T, 2>& rows, const Fold& fold,
                                         const list_results<compute_t<T>>& values,
                                         const list_results<int32_t>& positions) {
  using R = compute_t<T>;
  const int64_t count = lists.count();
  const int64_t channels = rows.extent(1);
  if (count == 0 || channels == 0) return;
  const listed_rows<T, Fold> job{lists, rows, fold};
  const auto kernels = kernels_of<T>(ctx, fold);
  const workspace::scope scope(ctx.memory);
  const int64_t state_size = 2 * round_up(channels, state_channels);
  const int64_t slots = lists.first_slot(count);
  const per_worker<double> parts{ctx.memory.take<double>(slots / part_slots * state_size),
                                 state_size};
  for_each_range(ctx, slots / part_slots, 1, part_slots * channels, [&](int64_t part, int64_t) {
    const int64_t first = part * part_slots;
    const int64_t list = first_where(count, [&](int64_t i) { return lists.end_slot(i) > first; });
    if (lists.first_slot(list) <= first &&
        first + part_slots <= lists.first_slot(list) + lists.size(list))
      kernels.first(job, part, parts.data + part * state_size);
  });

  // A task starts with a tile, where its share of the slots and the lists together does.
  const int64_t tile_lists = round_up(ceil_div(l1_tile_bytes / int64_t{sizeof(R)}, channels), 16);
  const int64_t share = 16 * tile_lists;
  const auto start_of = [&](int64_t task) {
    const int64_t list =
        first_where(count, [&](int64_t i) { return lists.first_slot(i) + i >= task * share; });
    return std::min(round_up(list, count > share ? 16 : 1), count);
  };
  const team crew(ctx, ceil_div(slots + count, share), (slots + count) * channels);
  const int64_t tile_size = std::min(tile_lists, count) * channels;
  const auto states = crew.scratch<double>(state_size);
  const auto value_tiles = crew.scratch<R>(tile_size);
  const auto position_tiles = crew.scratch<int32_t>(Fold::has_position ? tile_size : 0);
  // Rows of whole vectors spill nothing.
  const bool in_place = values.rows != nullptr && channels % state_channels == 0;
  crew.run([&](int worker, int64_t task) {
    for (int64_t first = start_of(task), end = start_of(task + 1); first < end;
         first += tile_lists) {
      const int64_t size = std::min(tile_lists, end - first);
      kernels.second(job, first, first + size, &parts, states[worker],
                     in_place ? values.rows + first * channels : value_tiles[worker],
                     position_tiles[worker]);
      if (values.take && !in_place) values.take(first, size, value_tiles[worker]);
      if (positions.take) positions.take(first, size, position_tiles[worker]);
    }
  });
}

}  // namespace strida::detail::STRIDA_CPU

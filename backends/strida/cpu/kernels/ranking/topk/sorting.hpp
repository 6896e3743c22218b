#pragma once

// Where much of a line is wanted, all of it is sorted: by its keys' digits, or if it is short, by
// counting the keys before each.

#include <algorithm>
#include <bit>
#include <strida/cpu/kernels/ranking/topk/interface.hpp>
#include <strida/cpu/primitives/sort.hpp>
#include <strida/cpu/simd/simd.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/kernels/ranking/topk/ranks.inl"
#include <strida/cpu/simd/each_set.inl>

namespace strida::detail::STRIDA_CPU {

struct placed_key {
  std::uint32_t key;
  int32_t place;
};

/// Sorts the `count` items by the keys of the values at their places, with as many more to spare.
/// Only the 32 highest bits in which those differ are sorted at once. That most often settles wider
/// keys too, and what it leaves level is sorted again. Returns where the result lies.
template <class T, class... Threads>
placed_key* sort_places(topk_op<T> op, const T* values, placed_key* items, placed_key* spare,
                        int64_t count, Threads&... threads) {
  const auto key_of = [=](const placed_key& item) { return op.key(values[item.place]); };
  order_key_t<T> least = highest<order_key_t<T>>, most = 0;
  for (int64_t i = 0; i < count; ++i) {
    const auto key = key_of(items[i]);
    if constexpr (sizeof key == 4) items[i].key = key;
    least = std::min(least, key);
    most = std::max(most, key);
  }
  const auto bits = static_cast<int>(std::bit_width(most - least));
  const int dropped = std::max(bits - 32, 0);
  for (int64_t i = 0; i < count; ++i) {
    const auto key = sizeof(T) == 4 ? items[i].key : key_of(items[i]);
    items[i].key = static_cast<std::uint32_t>((key - least) >> dropped);
  }
  if (radix_sort(threads..., items, spare, count, bits - dropped) == spare) std::swap(items, spare);
  for (int64_t first = 0, end = 1; dropped > 0 && first < count; first = end++) {
    while (end < count && items[end].key == items[first].key) ++end;
    if (end - first > 16) {
      const placed_key* const run =
          sort_places(op, values, items + first, spare, end - first, threads...);
      if (run == spare) std::copy_n(run, end - first, items + first);
      continue;
    }
    for (int64_t next = first + 1; next < end; ++next) {
      for (int64_t i = next; i > first && key_of(items[i]) < key_of(items[i - 1]); --i)
        std::swap(items[i], items[i - 1]);
    }
  }
  return items;
}

/// Writes the first `k` places of each line, which has at least as many values.
template <class T>
void sort_lines(context& ctx, const topk_op<T>& op, const view<const T, 2>& lines,
                const view<int32_t, 2>& places, int64_t k) {
  using key = order_key_t<T>;
  using item = placed_key;
  const int64_t count = lines.extent(0), length = lines.extent(1);
  const auto sort_line = [&](int64_t line, item* items, auto&... threads) {
    for (int32_t i = 0; i < length; ++i) items[i].place = i;
    const item* const sorted =
        sort_places(op, &lines(line, 0), items, items + length, length, threads...);
    std::transform(sorted, sorted + k, &places(line, 0),
                   [](const item& best) { return best.place; });
  };
  if (count < ctx.threads) {
    const workspace::scope scope(ctx.memory);
    item* const items = ctx.memory.take<item>(2 * length);
    for (int64_t line = 0; line < count; ++line) sort_line(line, items, ctx);
    return;
  }
  const auto by_counting =
      kernel_for(ctx, baseline::order_by_counting<key>, avx2::order_by_counting<key>);
  const team crew(ctx, count, 16 * lines.size());
  const auto items = crew.scratch<item>(2 * length);
  crew.run([&](int worker, int64_t line) {
    if (length > baseline::longest_counted) return sort_line(line, items[worker]);
    key keys[baseline::longest_counted] = {};
    int32_t order[baseline::longest_counted];
    for (int64_t i = 0; i < length; ++i) keys[i] = op.key(lines(line, i));
    by_counting(keys, length, order);
    std::copy_n(order, k, &places(line, 0));
  });
}

}  // namespace strida::detail::STRIDA_CPU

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

template <class Key>
struct placed_key {
  Key key;
  int32_t place;
};

/// Lists a line's keys, less the least, and returns how many bits they then have.
template <class T, class Item>
int list_keys(topk_op<T> op, const T* values, int64_t length, Item* items) {
  order_key_t<T> least = highest<order_key_t<T>>, most = 0;
  for (int64_t i = 0; i < length; ++i) {
    const auto key = op.key(values[i]);
    items[i] = {key, static_cast<int32_t>(i)};
    least = std::min(least, key);
    most = std::max(most, key);
  }
  for (int64_t i = 0; i < length; ++i) items[i].key -= least;
  return static_cast<int>(std::bit_width(most - least));
}

/// Writes the first `k` places of each line, which has at least as many values.
template <class T>
void sort_lines(context& ctx, const topk_op<T>& op, const view<const T, 2>& lines,
                const view<int32_t, 2>& places, int64_t k) {
  using key = order_key_t<T>;
  using item = placed_key<key>;
  const int64_t count = lines.extent(0), length = lines.extent(1);
  const auto sort_line = [&](int64_t line, item* items, auto&... threads) {
    const int bits = list_keys(op, &lines(line, 0), length, items);
    const item* const sorted = radix_sort(threads..., items, items + length, length, bits);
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

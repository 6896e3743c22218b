#pragma once

// Sorts whole lines, and writes the first k places of each. Short lines are sorted in shared
// memory, and long ones by the vendor.

#include <algorithm>
#include <strida/gpu/engine/bits.hpp>
#include <strida/gpu/kernels/ranking/topk/candidates.hpp>
#include <strida/gpu/primitives/sort.hpp>

namespace strida::detail::gpu {

/// A block takes as many lines as give each thread a pair.
template <class Gpu, class T>
struct sort_in_block_kernel {
  using entry = ranked<order_key_t<T>>;
  static constexpr bool cooperative = true;
  static constexpr int64_t longest = 2048;
  struct shared {
    entry entries[longest];
  };

  candidates<T> from;
  int64_t k;
  int32_t* places;
  int line_bits = bits_for(from.length);
  int lines = std::max(2 * block_threads >> line_bits, 1);  // in a block

  int64_t blocks() const { return ceil_div(from.lines, lines); }

  STRIDA_KERNEL void operator()(int64_t block, int thread, shared& memory) const {
    const int padded = 1 << line_bits, count = lines * padded;
    const int64_t first_line = block * lines;
    for (int i = thread; i < count; i += block_threads) {
      const int64_t line = first_line + (i >> line_bits);
      const int place = i & (padded - 1);
      const bool present = line < from.lines && place < from.length;
      memory.entries[i] = {present ? from.key(line, place) : highest<order_key_t<T>>, place};
    }
    Gpu::barrier();
    for (int run = 1; run < padded; run *= 2) {
      for (int step = run; step > 0; step /= 2) {
        STRIDA_NO_UNROLL
        for (int number = thread; 2 * number < count; number += block_threads) {
          const bitonic_pair pair(number, run, step);
          const entry a = memory.entries[pair.first], b = memory.entries[pair.second];
          if (!(b < a)) continue;
          memory.entries[pair.first] = b;
          memory.entries[pair.second] = a;
        }
        Gpu::barrier();
      }
    }
    const int64_t slots = formula::lesser<int64_t>(lines, from.lines - first_line) * k;
    for (int64_t i = thread; i < slots; i += block_threads) {
      const int64_t line = i / k, slot = i % k;
      places[first_line * k + i] =
          slot < from.length
              ? from.place(first_line + line, memory.entries[line * padded + slot].index())
              : -1;
    }
  }
};

/// A key that is wider than the value's has the line's number above that.
template <class T, class Key>
struct key_values_body {
  candidates<T> from;
  keyed_values<Key> items;

  STRIDA_KERNEL void operator()(int64_t i) const {
    Key key = from.key(0, i);
    if constexpr (sizeof(Key) > sizeof(T)) key |= static_cast<Key>(i / from.length) << 32U;
    items.keys[i] = key;
    items.values[i] = static_cast<int32_t>(i);
  }
};

struct key_lines_body {
  keyed_values<std::uint32_t> items;
  int32_t length;

  STRIDA_KERNEL void operator()(int64_t i) const {
    items.keys[i] = to_unsigned(items.values[i] / length);
  }
};

template <class T>
struct first_places_body {
  candidates<T> from;
  const int32_t* order;
  int64_t k;
  int32_t* places;

  STRIDA_KERNEL void operator()(int64_t i) const {
    const int64_t line = i / k, slot = i % k, first = line * from.length;
    places[i] = slot < from.length ? from.place(line, order[first + slot] - first) : -1;
  }
};

/// The numbers of all the values, sorted by line and then by key.
template <class Gpu, class T>
const int32_t* sorted_by_line(context<Gpu>& ctx, const candidates<T>& from) {
  const int64_t count = from.lines * from.length;
  const auto sort = [&]<class Key>(Key, int bits) {
    const keyed_values<Key> items(ctx, count);
    ctx.for_each_index(count, key_values_body<T, Key>{from, items});
    return sorted(ctx, items, count, bits).values;
  };
  if (from.lines == 1) return sort(order_key_t<T>{}, 8 * sizeof(T));
  if constexpr (sizeof(T) == 4) {
    return sort(std::uint64_t{}, 32 + bits_for(from.lines));
  } else {
    // Such a key leaves no room for the line.
    int32_t* const by_value = sort(std::uint64_t{}, 64);
    const keyed_values<std::uint32_t> items(ctx.memory.template take<std::uint32_t>(count),
                                            by_value);
    ctx.for_each_index(count, key_lines_body{items, static_cast<int32_t>(from.length)});
    return sorted(ctx, items, count, bits_for(from.lines)).values;
  }
}

template <class Gpu, class T>
void sort_lines(context<Gpu>& ctx, const candidates<T>& from, int64_t k, int32_t* places) {
  if (from.length > sort_in_block_kernel<Gpu, T>::longest) {
    return ctx.for_each_index(from.lines * k,
                              first_places_body<T>{from, sorted_by_line(ctx, from), k, places});
  }
  const sort_in_block_kernel<Gpu, T> kernel{from, k, places};
  ctx.launch(kernel.blocks(), kernel);
}

}  // namespace strida::detail::gpu

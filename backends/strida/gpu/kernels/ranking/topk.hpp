#pragma once

// A stable sort by value, and with several lines, a second by line.

#include <strida/gpu/primitives/sort.hpp>
#include <strida/ops/ranking/topk.hpp>

namespace strida::detail::gpu {

template <class T>
struct key_values_body {
  topk_op<T> op;
  const T* values;
  keyed_values<order_key_t<T>> items;

  STRIDA_KERNEL void operator()(int64_t i) const {
    items.keys[i] = op.key(values[i]);
    items.values[i] = static_cast<int32_t>(i);
  }
};

struct key_lines_body {
  keyed_values<std::uint32_t> items;
  int32_t length;

  STRIDA_KERNEL void operator()(int64_t i) const { items.keys[i] = items.values[i] / length; }
};

struct first_places_body {
  const int32_t* ranked;
  int64_t length;
  int64_t k;
  int32_t* places;

  STRIDA_KERNEL void operator()(int64_t i) const {
    const int64_t first = i / k * length;
    places[i] = i % k < length ? static_cast<int32_t>(ranked[first + i % k] - first) : -1;
  }
};

/// Both arrays are row-major.
template <class Gpu, class T, class Lines, class Places>
void rank_lines(context<Gpu>& ctx, const topk_op<T>& op, const Lines& lines, const Places& places) {
  const int64_t count = lines.size();
  const keyed_values<order_key_t<T>> items(ctx, count);
  ctx.for_each_index(count, key_values_body<T>{op, lines.data(), items});
  int32_t* ranked = sorted(ctx, items, count, 8 * sizeof(T)).values;
  if (lines.extent(0) > 1) {
    const keyed_values<std::uint32_t> by_value(ctx.memory.template take<std::uint32_t>(count),
                                               ranked);
    ctx.for_each_index(count, key_lines_body{by_value, static_cast<int32_t>(lines.extent(1))});
    ranked = sorted(ctx, by_value, count, bits_for(lines.extent(0))).values;
  }
  ctx.for_each_index(places.size(),
                     first_places_body{ranked, lines.extent(1), places.extent(1), places.data()});
}

}  // namespace strida::detail::gpu

#pragma once

#include <strida/gpu/engine/pointwise.hpp>

namespace strida::detail::gpu {

/// A thread moves all the taps of one channel. Those are too few to fill the patch of a general
/// transposition.
template <class Filters>
struct filters_by_tap_body {
  Filters from;
  typename Filters::value_type* to;

  STRIDA_KERNEL void operator()(const registers<int64_t, 3>& at, int) const {
    const int64_t channels = from.extent(2), taps = from.extent(3) * from.extent(4);
    auto* out = to + (at[0] * from.extent(1) + at[1]) * taps * channels + at[2];
    const auto* row = &from(at[0], at[1], at[2], 0, 0);
    STRIDA_NO_UNROLL
    for (int64_t rows = from.extent(3); rows > 0; --rows, row += from.stride(3)) {
      const auto* tap = row;
      STRIDA_NO_UNROLL
      for (int64_t left = from.extent(4); left > 0; --left, tap += from.stride(4), out += channels)
        *out = *tap;
    }
  }
};

/// `filters` (group, filter, channel, row, column) as dense T with the channels last: their own
/// array if that is so.
template <class T, class Gpu, class Filters>
const T* filters_by_tap(context<Gpu>& ctx, const Filters& filters) {
  const auto by_tap = filters.permute({0, 1, 3, 4, 2});
  if constexpr (std::same_as<typename Filters::value_type, T>) {
    if (!is_row_major(by_tap) && by_tap.size() > 0) {
      T* const copy = ctx.memory.template take<T>(by_tap.size());
      const dims<3> channels = leading<3>(filters.shape());
      for_each_run<one_element>(ctx, channels, row_major(channels),
                                filters_by_tap_body<Filters>{filters, copy});
      return copy;
    }
    return by_tap.data();
  } else {
    return dense_values<T>(ctx, by_tap);
  }
}

}  // namespace strida::detail::gpu

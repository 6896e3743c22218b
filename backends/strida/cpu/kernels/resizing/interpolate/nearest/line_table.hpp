#pragma once

#include <algorithm>
#include <strida/cpu/simd/simd.hpp>

namespace strida::detail::STRIDA_CPU {

/// Where each unit of a stretch of an output line lies in an input line. A unit is an element, or a
/// pixel with all its channels.
struct line_table {
  static constexpr int64_t most_units = 2048;
  static constexpr int most_windows = 4;
  static constexpr int64_t window_bytes = sizeof(u8x16);

  int64_t count;
  int64_t unit_bytes;
  int windows;                  ///< if not 0, `offsets` has one entry for each 16 bytes of output
  int64_t offsets[most_units];  ///< in bytes
  u8x16 orders[most_units];     ///< which bytes each takes from its neighbouring windows

  /// Restates the table as look-ups, if each takes the place of two loads or more.
  [[gnu::noinline]] void use_windows() {
    const int64_t units = window_bytes / unit_bytes;
    const auto [least, most] = std::minmax_element(offsets, offsets + count);
    const int64_t end = *most + unit_bytes;
    const auto extremes = [&](int64_t first) {
      return std::minmax_element(offsets + first, offsets + std::min(first + units, count));
    };
    int64_t needed = 0;
    for (int64_t first = 0; first < count; first += units) {
      const auto [low, high] = extremes(first);
      needed = std::max(needed, ceil_div(*high + unit_bytes - *low, window_bytes));
    }
    if (needed > std::min<int64_t>(most_windows, units / 2) || end - *least < needed * window_bytes)
      return;
    windows = static_cast<int>(needed);
    for (int64_t first = 0, group = 0; first < count; first += units, ++group) {
      // No window runs past the last byte that the line reads.
      const int64_t start = std::min(*extremes(first).first, end - needed * window_bytes);
      u8x16* const order = orders + group * needed;
      std::fill_n(order, needed, ~u8x16{});
      for (int64_t unit = first, lane = 0; unit < std::min(first + units, count); ++unit) {
        for (int64_t at = offsets[unit] - start; at < offsets[unit] - start + unit_bytes; ++at)
          order[at / window_bytes][lane++] = static_cast<std::uint8_t>(at % window_bytes);
      }
      offsets[group] = start;
    }
  }
};

}  // namespace strida::detail::STRIDA_CPU

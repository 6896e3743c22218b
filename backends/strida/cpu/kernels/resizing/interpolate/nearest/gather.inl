// Gathers one stretch of a line. Only the look-ups, of single elements, may write up to a granule
// past its end.

/// Pixels of a cache line or more go straight to each of `rows` rows, which are `pitch` bytes
/// apart. A core writes a few streams together faster than it writes them in turn.
inline void spread_pixels(const line_table& table, const std::byte* from, std::byte* to,
                          int64_t pitch, int64_t rows) {
  const int64_t bytes = table.unit_bytes;
  for (int64_t i = 0, count = table.count; i < count; ++i, to += bytes) {
    const std::byte* const pixel = from + table.offsets[i];
    for (int64_t done = 0; done < bytes; done += cache_line) {
      const int64_t at = std::min(done, bytes - int64_t{cache_line});
      for (int64_t row = 0; row < rows; ++row) {
        __builtin_prefetch(to + row * pitch + at + 2048);
        STRIDA_UNROLL
        for (int64_t v = 0; v < int64_t{cache_line}; v += vector_bytes)
          store_bits(to + row * pitch + at + v, load_bits<wide<float>>(pixel + at + v));
      }
    }
  }
}

/// Meanwhile fetches the same stretch of the line at `next`.
template <class U>
void gather_units(const line_table& table, const std::byte* from, const std::byte* next,
                  std::byte* to) {
  const int64_t* const offsets = table.offsets;
  const int64_t count = table.count;
  if (const int64_t bytes = table.unit_bytes; bytes > int64_t{sizeof(U)}) {
    for (int64_t i = 0; i < count; ++i, to += bytes) {
      const std::byte* const pixel = from + offsets[i];
      __builtin_prefetch(next + offsets[i]);
      if (bytes < vector_bytes) {
        copy_short<vector_bytes>(to, pixel, bytes);
        continue;
      }
      for (int64_t at = 0; at < bytes - vector_bytes; at += vector_bytes)
        store_bits(to + at, load_bits<wide<float>>(pixel + at));
      store_bits(to + bytes - vector_bytes, load_bits<wide<float>>(pixel + bytes - vector_bytes));
    }
  } else if (has_table_look_ups && table.windows > 0) {
    const int windows = table.windows;
    const u8x16* order = table.orders;
    for (int64_t i = 0; i < ceil_div(count * int64_t{sizeof(U)}, granule_bytes); ++i) {
      const std::byte* const window = from + offsets[i];
      __builtin_prefetch(next + offsets[i]);
      u8x16 bytes_out = look_up(load_bits<u8x16>(window), *order++);
      for (int k = 1; k < windows; ++k)
        bytes_out |= look_up(load_bits<u8x16>(window + k * granule_bytes), *order++);
      store_bits(to + i * granule_bytes, bytes_out);
    }
  } else {
    const auto copy = [&](int64_t i) STRIDA_INLINE_LAMBDA {
      store_bits(to + bytes_of<U>(i), load_bits<U>(from + offsets[i]));
    };
    constexpr int group = 4;
    int64_t i = 0;
    for (; i + group <= count; i += group) {
      __builtin_prefetch(next + offsets[i]);
      STRIDA_UNROLL
      for (int k = 0; k < group; ++k) copy(i + k);
    }
    for (; i < count; ++i) copy(i);
  }
}

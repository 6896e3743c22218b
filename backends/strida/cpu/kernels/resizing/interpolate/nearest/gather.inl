// Gathers one stretch of a line. Only the look-ups, of single elements, may write up to a granule
// past its end.

template <class U>
void gather_units(const line_table& table, const std::byte* from, std::byte* to) {
  const int64_t* const offsets = table.offsets;
  const int64_t count = table.count;
  if (const int64_t bytes = table.unit_bytes; bytes > int64_t{sizeof(U)}) {
    for (int64_t i = 0; i < count; ++i, to += bytes) {
      const std::byte* const pixel = from + offsets[i];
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
      u8x16 bytes_out = look_up(load_bits<u8x16>(window), *order++);
      for (int k = 1; k < windows; ++k)
        bytes_out |= look_up(load_bits<u8x16>(window + k * granule_bytes), *order++);
      store_bits(to + i * granule_bytes, bytes_out);
    }
  } else {
    for (int64_t i = 0; i < count; ++i)
      store_bits(to + i * sizeof(U), load_bits<U>(from + offsets[i]));
  }
}

// A word has a bit for each of 64 flags.

/// A bit for each byte that is 1, where the others are 0.
template <class Bytes>
STRIDA_INLINE unsigned low_bits(Bytes flags) {
  unsigned bits = 0;
  STRIDA_UNROLL
  for (std::size_t i = 0; i < sizeof(Bytes) / 8; ++i) {
    const std::uint64_t eight = as<vec<std::uint64_t, sizeof(Bytes) / 8>>(flags)[i];
    bits |= static_cast<unsigned>(eight * 0x0102040810204080 >> 56U) << 8 * i;
  }
  return bits;
}

/// Returns how many are set.
template <class Flag>
int64_t pack_flags(const Flag* flags, int64_t count, std::uint64_t* words) {
  int64_t total = 0;
  for (; count > 0; count -= 64, flags += 64) {
    __builtin_prefetch(flags + 2048);
    std::uint64_t word = 0;
    if (count >= 64) {
      STRIDA_UNROLL
      for (int i = 0; i < 64; i += vector_bytes)
        word |= std::uint64_t{low_bits(load_bits<wide<std::uint8_t>>(flags + i))} << i;
    } else {
      for (int i = 0; i < count; ++i) word |= std::uint64_t{flags[i]} << i;
    }
    total += __builtin_popcountll(*words++ = word);
  }
  return total;
}

/// Lists the numbers of the `set` bits among `count` words, with no branch for each. Up to eight
/// more are written.
template <class Number>
void list_bits(const std::uint64_t* words, int64_t count, int64_t set, Number* numbers) {
  using eight = vec<Number, 8>;
  if (set < 3 * count) {
    for (int64_t w = 0; w < count; ++w) {
      std::uint64_t word = words[w];
      Number* to = numbers;
      numbers += __builtin_popcountll(word);
      do {
        STRIDA_UNROLL
        for (int i = 0; i < 4; ++i, word &= word - 1)
          *to++ = static_cast<Number>(64 * w + __builtin_ctzll(word | std::uint64_t{1} << 63U));
      } while (word != 0);
    }
    return;
  }
  eight first{};
  for (int64_t w = 0; w < count; ++w) {
    STRIDA_UNROLL
    for (unsigned shift = 0; shift < 64; shift += 8, first += 8) {
      const unsigned byte = words[w] >> shift & 255U;
      store_bits(numbers, load_bits<eight>(bit_numbers<Number>.of[byte]) + first);
      numbers += bit_numbers<Number>.count[byte];
    }
  }
}

/// Moves the 4-byte rows of whole words, while `room` leaves a word's more. Returns how many words
/// that was, and moves `to` on.
template <class Row>
int64_t move_words(const std::uint64_t* words, int64_t count, const Row* rows, int64_t room,
                   Row*& to) {
  using V = wide<float>;
  Row* out = to;
  int64_t w = 0;
  for (; has_table_look_ups && w < count && out - to + 64 <= room; ++w) {
    const std::uint64_t word = words[w];
    prefetch_bytes(rows + 64 * w + 512, 256);
    prefetch_bytes(out + 512, 192);
    STRIDA_UNROLL
    for (int i = 0; i < 64; i += lanes<float>) {
      const unsigned chosen = word >> i & ((1U << lanes<float>)-1);
      store_bits(out, compress(load_bits<V>(rows + 64 * w + i), chosen));
      out += __builtin_popcount(chosen);
    }
  }
  to = out;
  return w;
}

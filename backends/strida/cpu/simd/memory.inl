// Loads and stores at any alignment, converting between the stored and the computed type.

template <class V>
STRIDA_INLINE V load_bits(const void* from) {
  V value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}

template <class V>
STRIDA_INLINE void store_bits(void* to, V value) {
  __builtin_memcpy(to, &value, sizeof value);
}

/// Small unsigned lanes, widened to 32 bits.
template <class Small>
STRIDA_INLINE rebind<int32_t, Small> widen(Small value) {
  return __builtin_convertvector(value, rebind<int32_t, Small>);
}

template <class Floats>
STRIDA_INLINE rebind<double, Floats> to_doubles(Floats value) {
  return __builtin_convertvector(value, rebind<double, Floats>);
}

/// 32-bit lanes whose values fit in the unsigned type T.
template <class T, class Ints>
STRIDA_INLINE rebind<T, Ints> narrow(T, Ints value) {
  return __builtin_convertvector(value, rebind<T, Ints>);
}

// The vector forms of half_format and bfloat16_format.

template <class Codes>
STRIDA_INLINE rebind<float, Codes> decode(half, Codes codes) {
  using floats = rebind<float, Codes>;
  using ints = rebind<int32_t, Codes>;
  const ints code = widen(codes);
  const ints magnitude = code & 0x7fff;
  const ints normal = (magnitude << 13) + 0x38000000 + ((magnitude >= 0x7c00) & 0x38000000);
  const ints subnormal = as<ints>(__builtin_convertvector(magnitude, floats) * 0x1p-24F);
  return as<floats>((magnitude < 0x400 ? subnormal : normal) | ((code > 0x7fff) & lowest<int32_t>));
}

template <class Codes>
STRIDA_INLINE rebind<float, Codes> decode(bfloat16, Codes codes) {
  return as<rebind<float, Codes>>(as<rebind<std::uint32_t, Codes>>(widen(codes)) << 16);
}

template <class Floats>
STRIDA_INLINE rebind<std::uint16_t, Floats> encode(half, Floats value) {
  using ints = rebind<int32_t, Floats>;
  const ints magnitude = as<ints>(abs(value));
  const ints huge = 0x7c00 | ((magnitude > 0x7f800000) & 0x200);
  const ints subnormal = as<ints>(abs(value) + 0.5F) - 0x3f000000;
  const ints normal = (magnitude - 0x38000000 + 0xfff + ((magnitude >> 13) & 1)) >> 13;
  const ints code = magnitude >= 0x47800000 ? huge : (magnitude < 0x38800000 ? subnormal : normal);
  return narrow(std::uint16_t{}, code | ((as<ints>(value) >> 16) & 0x8000));
}

template <class Floats>
STRIDA_INLINE rebind<std::uint16_t, Floats> encode(bfloat16, Floats value) {
  const auto bits = as<rebind<std::uint32_t, Floats>>(value);
  const auto nearest = value == value ? bits + 0x7fffU + ((bits >> 16) & 1U) : bits | 0x400000U;
  return narrow(std::uint16_t{}, as<rebind<int32_t, Floats>>(nearest >> 16));
}

/// Lanes that hold T as memory does, as the numbers V.
template <class V, class T, class Stored>
STRIDA_INLINE V from_stored(Stored stored) {
  if constexpr (narrow_float<T>) {
    return __builtin_convertvector(decode(T{}, stored), V);
  } else if constexpr (small_signed<T>) {
    return __builtin_convertvector((widen(stored) ^ -int{lowest<T>}) + int{lowest<T>}, V);
  } else if constexpr (sizeof(T) < 4) {
    return __builtin_convertvector(widen(stored), V);
  } else if constexpr (std::is_same_v<T, float> && std::is_same_v<lane_t<V>, double>) {
    return to_doubles(stored);
  } else {
    return __builtin_convertvector(stored, V);
  }
}

/// The vector form of `convert<T>`.
template <class T, class V>
STRIDA_INLINE rebind<stored_lane_t<T>, V> to_stored(V value) {
  using from = lane_t<V>;
  using result = rebind<stored_lane_t<T>, V>;
  if constexpr (one_of<T, from, float, double>) {
    return __builtin_convertvector(value, result);
  } else if constexpr (narrow_float<T> && std::is_same_v<from, float>) {
    return encode(T{}, value);
  } else if constexpr (std::is_same_v<T, bool>) {
    return narrow(std::uint8_t{}, to_int(value != V{}) & 1);
  } else if constexpr (wide_unsigned<from> && !floating<T> && sizeof(T) < 4) {
    return narrow(stored_lane_t<T>{}, to_int(lesser(value, splat<V>(highest<T>))));
  } else if constexpr (small_signed<T>) {
    V clamped = lesser(greater(value, splat<V>(lowest<T>)), splat<V>(highest<T>));
    if constexpr (floating<from>) clamped = keep(value == value, rint(clamped));
    return narrow(stored_lane_t<T>{}, to_int(clamped) & int{highest<stored_lane_t<T>>});
  } else if constexpr (!floating<T> && sizeof(T) < 4) {
    V clamped = lesser(greater(value, V{}), splat<V>(highest<T>));
    if constexpr (floating<from>) clamped = rint(clamped);
    return narrow(T{}, to_int(clamped));
  } else if constexpr (!floating<T> && !floating<from> && holds_all<T, from>) {
    return __builtin_convertvector(value, result);
  } else {
    T elements[lanes_of<V>];
    for (int lane = 0; lane < lanes_of<V>; ++lane) elements[lane] = convert<T, from>(value[lane]);
    return load_bits<result>(elements);
  }
}

template <class V, class T>
STRIDA_INLINE V load(const T* from) {
  return from_stored<V, T>(load_bits<rebind<stored_lane_t<T>, V>>(from));
}

template <class T, class V>
STRIDA_INLINE void store(T* to, V value) {
  store_bits(to, to_stored<T>(value));
}

/// A vector like the first argument, with zeros after `bytes` bytes.
template <class V>
STRIDA_INLINE V load_bytes(V, const void* from, int64_t bytes) {
  V value{};
  copy_short<sizeof value>(&value, from, bytes);
  return value;
}

/// Loads `count` elements, fewer than a vector's, and zeroes the other lanes.
template <class V, class T>
STRIDA_INLINE V load_first(const T* from, int64_t count) {
  using stored = rebind<stored_lane_t<T>, V>;
  // A masked load counts whole floats.
  using bits = std::conditional_t<(sizeof(T) >= sizeof(float)),
                                  vec<float, (sizeof(stored) + 3) / 4>, stored>;
  return from_stored<V, T>(as<stored>(load_bytes(bits{}, from, count * int64_t{sizeof(T)})));
}

template <class T, class V>
STRIDA_INLINE void store_first(T* to, V value, int64_t count) {
  const auto stored = to_stored<T>(value);
  copy_short<sizeof stored>(to, &stored, count * int64_t{sizeof(T)});
}

/// `count` may be any positive number; at most one vector is read or written.
template <class V, class T>
STRIDA_INLINE V load_up_to(const T* from, int64_t count) {
  return count >= lanes_of<V> ? load<V>(from) : load_first<V>(from, count);
}
template <class T, class V>
STRIDA_INLINE void store_up_to(T* to, V value, int64_t count) {
  count >= lanes_of<V> ? store(to, value) : store_first(to, value, count);
}

/// The lanes from `First` on of a second vector.
template <int First>
struct from_lane {
  static constexpr int source(int lane, int size) { return lane < First ? lane : size + lane; }
};

/// Lane i has the bits at place(i). A broadcast takes only a load port, and a blend any other, so
/// this is quicker than inserting each lane.
template <class Word, int First = 0, int Count = lanes<Word>, class Place>
STRIDA_INLINE wide<Word> load_lanes(const Place& place) {
  if constexpr (Count == 1) {
    using bits = unsigned_of<sizeof(Word)>;
    return as<wide<Word>>(splat<wide<bits>>(load_bits<bits>(place(First))));
  } else {
    return shuffle<across_granules<from_lane<First + Count / 2>>>(
        rounded(load_lanes<Word, First, Count / 2>(place)),
        rounded(load_lanes<Word, First + Count / 2, Count / 2>(place)));
  }
}

/// One element for each lane.
template <class V, class T, class Offset, int... Lane>
STRIDA_INLINE V gather(const T* data, const Offset* offsets, std::integer_sequence<int, Lane...>) {
  return from_stored<V, T>(
      rebind<stored_lane_t<T>, V>{load_bits<stored_lane_t<T>>(data + offsets[Lane])...});
}
template <class V, class T, class Offset>
STRIDA_INLINE V gather(const T* data, const Offset* offsets) {
  return gather<V>(data, offsets, std::make_integer_sequence<int, lanes_of<V>>{});
}

template <class V>
STRIDA_INLINE void store_past_cache(void* to, V value) {
#if STRIDA_CPU_X86 && defined(__clang__)
  __builtin_nontemporal_store(value, static_cast<V*>(to));
#else
  store_bits(to, value);
#endif
}

/// Stores past the cache, which saves reading the line first. `to` is aligned to the vector.
template <class V>
STRIDA_INLINE void stream_bits(void* to, V value) {
  static_assert(cache_line % sizeof(V) == 0);
  if constexpr (sizeof(V) >= granule_bytes) {
    store_past_cache(to, as<float_bits<V>>(value));
  } else {
    store_bits(to, value);
  }
}

/// The whole cache lines among `count` elements at `data`, as element numbers [begin, end).
struct line_range {
  int64_t begin;
  int64_t end;
};

template <class T>
STRIDA_INLINE line_range whole_lines(const T* data, int64_t count) {
  constexpr int64_t line = cache_line / sizeof(T);
  const auto head = static_cast<int64_t>(-reinterpret_cast<std::uintptr_t>(data) % cache_line);
  const int64_t begin = head / int64_t{sizeof(T)};
  // A line or two between partial ones is quicker through the cache.
  if (to_unsigned(head) % sizeof(T) != 0 || count - begin < 3 * line) return {count, count};
  return {begin, begin + (count - begin) / line * line};
}

/// Starts reading the partial lines at the ends, which take ordinary stores after the whole ones.
template <class T>
STRIDA_INLINE void fetch_partial_lines(const T* data, int64_t count, line_range whole) {
  if (whole.begin > 0) __builtin_prefetch(data);
  if (whole.end < count) __builtin_prefetch(data + whole.end);
}

/// `Locality` is 3 for the first cache, and 2 for the second.
template <int Locality = 3>
STRIDA_INLINE void prefetch_bytes(const void* from, int64_t bytes) {
  for (int64_t offset = 0; offset < bytes; offset += cache_line) {
    __builtin_prefetch(static_cast<const char*>(from) + offset, 0, Locality);
  }
}

/// For a loop that reads memory in order. Over each 64 KB it fetches the next, by turns from its
/// four quarters, since a core reads several streams a third faster than one.
template <int Bytes>
STRIDA_INLINE void fetch_in_streams(const void* place) {
  constexpr std::uintptr_t span = 1 << 16, streams = 4;
  STRIDA_UNROLL
  for (int offset = 0; offset < Bytes; offset += cache_line) {
    const std::uintptr_t at = reinterpret_cast<std::uintptr_t>(place) + to_unsigned(offset);
    const std::uintptr_t line = at % span / cache_line;
    const std::uintptr_t next =
        (at / span + 1) * span + line % streams * (span / streams) + line / streams * cache_line;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie past the array.
    __builtin_prefetch(reinterpret_cast<const void*>(Bytes < cache_line ? at + 2048 : next), 0, 2);
  }
}

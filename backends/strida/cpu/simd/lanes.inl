// Arithmetic and shuffles that the vector extensions lack, or that compilers lower badly.

struct context : cpu_context {};

inline constexpr int vector_bytes = STRIDA_CPU_AVX2 ? 32 : 16;

/// Shuffles are cheap only within 16 bytes, which this layer calls a granule.
inline constexpr int granule_bytes = 16;

template <class T>
inline constexpr int lanes = vector_bytes / sizeof(T);
template <class T>
inline constexpr int granule_lanes = granule_bytes / sizeof(T);

template <class T>
using wide = vec<T, lanes<T>>;
template <class T>
using granule = vec<T, granule_lanes<T>>;

template <class V, class T, int Lanes>
inline constexpr bool is_vec = std::is_same_v<lane_t<V>, T> && lanes_of<V> == Lanes;

template <class To, class From>
STRIDA_INLINE To as(From bits) {
  static_assert(sizeof(To) == sizeof(From));
  return (To)bits;
}

template <class V, class Number>
STRIDA_INLINE V splat(Number value) {
  return static_cast<lane_t<V>>(value) - V{};  // Subtracting zero, unlike adding it, keeps -0.
}

template <class V, int... Lane>
STRIDA_INLINE V iota(std::integer_sequence<int, Lane...>) {
  return V{Lane...};
}
template <class V>
STRIDA_INLINE V iota() {
  return iota<V>(std::make_integer_sequence<int, lanes_of<V>>{});
}

/// Selects the lanes in [begin, end).
template <class V>
STRIDA_INLINE mask_t<V> lanes_between(int64_t begin, int64_t end) {
  using mask = mask_t<V>;
  return (iota<mask>() >= splat<mask>(begin)) & (iota<mask>() < splat<mask>(end));
}

/// Selects the first `count` lanes, or all if there are fewer.
template <class V>
STRIDA_INLINE mask_t<V> first_lanes(int64_t count) {
  using mask = mask_t<V>;
  return iota<mask>() < splat<mask>(count);
}

/// Zeroes the lanes that `mask` does not select, NaN included.
template <class V, class Mask>
STRIDA_INLINE V keep(Mask mask, V value) {
  return as<V>(mask & as<Mask>(value));
}

/// Bit i is the sign of lane i.
template <class Mask>
STRIDA_INLINE unsigned sign_bits(Mask mask) {
  [[maybe_unused]] constexpr bool four_bytes = sizeof(lane_t<Mask>) == 4;
#if STRIDA_CPU_AVX2
  if constexpr (sizeof(lane_t<Mask>) == 8 && sizeof(Mask) == 32)
    return __builtin_ia32_movmskpd256(as<vec<double, 4>>(mask));
  if constexpr (four_bytes && sizeof(Mask) == 32)
    return __builtin_ia32_movmskps256(as<vec<float, 8>>(mask));
#endif
#if STRIDA_CPU_X86
  if constexpr (four_bytes && sizeof(Mask) == 16)
    return __builtin_ia32_movmskps(as<vec<float, 4>>(mask));
#endif
  unsigned bits = 0;
  for (int lane = 0; lane < lanes_of<Mask>; ++lane) bits |= (mask[lane] < 0 ? 1U : 0U) << lane;
  return bits;
}

template <class V>
STRIDA_INLINE V lesser(V a, V b) {
#if STRIDA_CPU_AVX2
  if constexpr (is_vec<V, float, 8>) return __builtin_ia32_minps256(a, b);
#endif
#if STRIDA_CPU_X86
  if constexpr (is_vec<V, float, 4>) return __builtin_ia32_minps(a, b);
#endif
  return a < b ? a : b;
}

template <class V>
STRIDA_INLINE V greater(V a, V b) {
#if STRIDA_CPU_AVX2
  if constexpr (is_vec<V, float, 8>) return __builtin_ia32_maxps256(a, b);
#endif
#if STRIDA_CPU_X86
  if constexpr (is_vec<V, float, 4>) return __builtin_ia32_maxps(a, b);
#endif
  return a > b ? a : b;
}

template <class V>
STRIDA_INLINE mask_t<V> sign_of(V x) {
  using mask = mask_t<V>;
  return as<mask>(x) & lowest<lane_t<mask>>;
}

template <class V>
STRIDA_INLINE V flip_sign(V x, mask_t<V> sign) {
  return as<V>(as<mask_t<V>>(x) ^ sign);
}

template <class V>
STRIDA_INLINE V abs(V x) {
  return as<V>(as<mask_t<V>>(x) & highest<lane_t<mask_t<V>>>);
}

/// Hides where a value came from, so that no compiler flag can merge the steps before and after.
template <class V>
STRIDA_INLINE V rounded(V value) {
#if STRIDA_CPU_X86
  if constexpr (sizeof(V) >= granule_bytes) {
    asm("" : "+x"(value));
    return value;
  }
#elif STRIDA_CPU_ARM
  if constexpr (sizeof(V) == granule_bytes) {
    asm("" : "+w"(value));
    return value;
  }
#endif
  asm("" : "+m"(value));
  return value;
}

/// Keeps an offset scalar. GCC would load several as a vector, and then extract them one by one.
STRIDA_INLINE int64_t in_register(int64_t value) {
  asm("" : "+r"(value));
  return value;
}

// x86's rounding modes, with exceptions suppressed.
inline constexpr int round_to_even = 8;
inline constexpr int round_down = 9;

template <class V>
STRIDA_INLINE V rint(V x) {
#if STRIDA_CPU_AVX2
  if constexpr (is_vec<V, float, 8>) return __builtin_ia32_roundps256(x, round_to_even);
  if constexpr (is_vec<V, double, 4>) return __builtin_ia32_roundpd256(x, round_to_even);
#endif
  // From this size on there are no fraction bits, so adding it rounds.
  const V whole = splat<V>(sizeof(lane_t<V>) == 4 ? 0x1p23 : 0x1p52);
  const V size = abs(x);
  return size < whole ? flip_sign(rounded(size + whole) - whole, sign_of(x)) : x;
}

template <class V>
STRIDA_INLINE V floor(V x) {
#if STRIDA_CPU_AVX2
  if constexpr (is_vec<V, float, 8>) return __builtin_ia32_roundps256(x, round_down);
  if constexpr (is_vec<V, double, 4>) return __builtin_ia32_roundpd256(x, round_down);
#endif
  const V nearest = rint(x);
  return nearest - keep(nearest > x, splat<V>(1));
}

template <class V>
STRIDA_INLINE V sqrt(V x) {
#if STRIDA_CPU_AVX2
  if constexpr (is_vec<V, float, 8>) return __builtin_ia32_sqrtps256(x);
  if constexpr (is_vec<V, double, 4>) return __builtin_ia32_sqrtpd256(x);
#endif
#if STRIDA_CPU_X86
  if constexpr (is_vec<V, float, 4>) return __builtin_ia32_sqrtps(x);
#endif
  for (int lane = 0; lane < lanes_of<V>; ++lane) x[lane] = std::sqrt(x[lane]);
  return x;
}

/// Truncates values that the caller has brought into range.
template <class V>
STRIDA_INLINE rebind<int32_t, V> to_int(V x) {
  return __builtin_convertvector(x, rebind<int32_t, V>);
}

// A shuffle pattern gives, for each lane of a granule of `size` lanes, its source among the 2 *
// size lanes of the same granule of two vectors.
template <int Half>
struct zip {
  static constexpr int source(int lane, int size) {
    return lane % 2 * size + (Half * size + lane) / 2;
  }
};
template <int Parity>
struct unzip {
  static constexpr int source(int lane, int) { return 2 * lane + Parity; }
};
template <int Lane>
struct repeat {
  static constexpr int source(int, int) { return Lane; }
};

template <class Pattern, class V>
constexpr int shuffle_source(int lane) {
  constexpr int size = granule_lanes<lane_t<V>>;
  const int source = Pattern::source(lane % size, size);
  return source / size * lanes_of<V> + lane / size * size + source % size;
}

template <class Pattern, class V, int... Lane>
STRIDA_INLINE V shuffle(V a, V b, std::integer_sequence<int, Lane...>) {
#if defined(__clang__)
  return __builtin_shufflevector(a, b, shuffle_source<Pattern, V>(Lane)...);
#else
  constexpr mask_t<V> sources{shuffle_source<Pattern, V>(Lane)...};
  return __builtin_shuffle(a, b, sources);
#endif
}
template <class Pattern, class V>
STRIDA_INLINE V shuffle(V a, V b) {
  return shuffle<Pattern>(a, b, std::make_integer_sequence<int, lanes_of<V>>{});
}

/// Lane i of the result is value[order[i]].
template <class V>
STRIDA_INLINE V permute(V value, mask_t<V> order) {
#if STRIDA_CPU_AVX2
  if constexpr (is_vec<V, float, 8>) return __builtin_ia32_permvarsf256(value, order);
#endif
  V result{};
  for (int lane = 0; lane < lanes_of<V>; ++lane) result[lane] = value[order[lane]];
  return result;
}

inline constexpr int granules = vector_bytes / granule_bytes;

template <class T>
STRIDA_INLINE wide<T> join_granules(const granule<T> (&parts)[granules]) {
#if STRIDA_CPU_AVX2
  using four = vec<float, 4>;
#if defined(__clang__)
  return as<wide<T>>(
      __builtin_shufflevector(as<four>(parts[0]), as<four>(parts[1]), 0, 1, 2, 3, 4, 5, 6, 7));
#else
  return as<wide<T>>(__builtin_ia32_vinsertf128_ps256(__builtin_ia32_ps256_ps(as<four>(parts[0])),
                                                      as<four>(parts[1]), 1));
#endif
#else
  return parts[0];
#endif
}

template <class V>
STRIDA_INLINE granule<lane_t<V>> granule_at(V value, [[maybe_unused]] int index) {
  using part = granule<lane_t<V>>;
#if STRIDA_CPU_AVX2
  const auto floats = as<vec<float, 8>>(value);
  return as<part>(index == 0 ? __builtin_ia32_vextractf128_ps256(floats, 0)
                             : __builtin_ia32_vextractf128_ps256(floats, 1));
#else
  return as<part>(value);
#endif
}

/// Transposes the square that each granule position forms across the vectors.
template <class V, int Size>
STRIDA_INLINE void transpose_granules(V (&rows)[Size]) {
  static_assert(Size == granule_lanes<lane_t<V>>);
  STRIDA_UNROLL
  for (int round = 0; round < __builtin_ctz(Size); ++round) {
    V next[Size];
    STRIDA_UNROLL
    for (int i = 0; i < Size / 2; ++i) {
      next[2 * i] = shuffle<zip<0>>(rows[i], rows[i + Size / 2]);
      next[2 * i + 1] = shuffle<zip<1>>(rows[i], rows[i + Size / 2]);
    }
    STRIDA_UNROLL
    for (int i = 0; i < Size; ++i) rows[i] = next[i];
  }
}

template <class V>
STRIDA_INLINE V add_pairs(V a, V b) {
  return shuffle<unzip<0>>(a, b) + shuffle<unzip<1>>(a, b);
}

/// Lane i of each granule of the result is the sum of that granule of rows[i].
template <class V, int Size>
STRIDA_INLINE V sum_granules(const V (&rows)[Size]) {
  if constexpr (Size == 2) {
    return add_pairs(rows[0], rows[1]);
  } else {
    return add_pairs(add_pairs(rows[0], rows[1]), add_pairs(rows[2], rows[3]));
  }
}

/// Calls visit(std::integral_constant<int, i>) for each i below Count.
template <class Visit, int... Index>
STRIDA_INLINE void unrolled(const Visit& visit, std::integer_sequence<int, Index...>) {
  (visit(std::integral_constant<int, Index>{}), ...);
}
template <int Count, class Visit>
STRIDA_INLINE void unrolled(const Visit& visit) {
  unrolled(visit, std::make_integer_sequence<int, Count>{});
}

/// Adds a vector's granules together.
template <class V>
STRIDA_INLINE granule<lane_t<V>> fold_granules(V value) {
  if constexpr (sizeof(V) == granule_bytes) {
    return value;
  } else {
    return granule_at(value, 0) + granule_at(value, 1);
  }
}

template <class V>
STRIDA_INLINE lane_t<V> sum_lanes(V value) {
  auto sum = fold_granules(value);
  STRIDA_UNROLL
  for (int round = 0; round < __builtin_ctz(lanes_of<decltype(sum)>); ++round) {
    sum = add_pairs(sum, sum);
  }
  return sum[0];
}

// Moves values between lanes.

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

/// The last lane of the first vector, and then the second.
struct shift_up {
  static constexpr int source(int lane, int size) { return size - 1 + lane; }
};

/// The same pattern over whole vectors.
template <class Pattern>
struct across_granules : Pattern {};

template <class Pattern, class V>
inline constexpr int pattern_lanes = granule_lanes<lane_t<V>>;
template <class Pattern, class V>
inline constexpr int pattern_lanes<across_granules<Pattern>, V> = lanes_of<V>;

template <class Pattern, class V>
constexpr int shuffle_source(int lane) {
  constexpr int size = pattern_lanes<Pattern, V>;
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
  V result{};
  for (int lane = 0; lane < lanes_of<V>; ++lane) result[lane] = value[order[lane]];
  return result;
}

/// The same within each granule of bytes, where an order of 128 or more gives zero.
template <class Bytes>
STRIDA_INLINE Bytes look_up(Bytes table, Bytes order) {
  Bytes result{};
  for (int lane = 0; lane < lanes_of<Bytes>; ++lane)
    result[lane] =
        order[lane] < 128 ? table[lane / granule_bytes * granule_bytes + order[lane]] : 0;
  return result;
}

/// Moves the lanes whose bits are set to the front, in their order. The others follow.
template <class V>
STRIDA_INLINE V compress(V value, unsigned chosen) {
  const auto order = rebind<std::uint32_t, V>{} + compress_orders<lanes_of<V>>.nibbles[chosen];
  return permute(value, __builtin_convertvector(order >> (4 * iota<rebind<std::uint32_t, V>>()) & 7,
                                                mask_t<V>));
}

inline constexpr int granules = vector_bytes / granule_bytes;

template <int Count, class Part>
STRIDA_INLINE auto join_floats(const Part* parts) {
  if constexpr (Count == 1) {
    return as<f32x4>(parts[0]);
  } else {
    return join_halves(join_floats<Count / 2>(parts), join_floats<Count / 2>(parts + Count / 2));
  }
}

template <class T>
STRIDA_INLINE wide<T> join_granules(const granule<T> (&parts)[granules]) {
  return as<wide<T>>(join_floats<granules>(parts));
}

template <class V>
STRIDA_INLINE granule<lane_t<V>> granule_at(V value, [[maybe_unused]] int index) {
  if constexpr (sizeof(V) == granule_bytes) {
    return as<granule<lane_t<V>>>(value);
  } else {
    constexpr int in_half = sizeof(V) / granule_bytes / 2;
    const auto bits = as<float_bits<V>>(value);
    return as<granule<lane_t<V>>>(
        granule_at(index < in_half ? low_half(bits) : high_half(bits), index % in_half));
  }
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
  static_assert(Size == granule_lanes<lane_t<V>> && Size <= 4);
  if constexpr (Size == 2) {
    return add_pairs(rows[0], rows[1]);
  } else {
    return add_pairs(add_pairs(rows[0], rows[1]), add_pairs(rows[2], rows[3]));
  }
}

/// Adds a vector's granules together.
template <class V>
STRIDA_INLINE granule<lane_t<V>> fold_granules(V value) {
  if constexpr (sizeof(V) == granule_bytes) {
    return value;
  } else {
    using part = vec<lane_t<V>, lanes_of<V> / 2>;
    const auto bits = as<float_bits<V>>(value);
    return fold_granules(as<part>(low_half(bits)) + as<part>(high_half(bits)));
  }
}

template <class V>
STRIDA_INLINE lane_t<V> sum_lanes(V value) {
  if constexpr (lanes_of<V> == 1) {
    return value[0];
  } else {
    auto sum = fold_granules(value);
    STRIDA_UNROLL
    for (int round = 0; round < __builtin_ctz(lanes_of<decltype(sum)>); ++round) {
      sum = add_pairs(sum, sum);
    }
    return sum[0];
  }
}

/// No lane is NaN.
template <class V>
STRIDA_INLINE lane_t<V> least_lane(V values) {
  if constexpr (sizeof(V) > granule_bytes) {
    using part = vec<lane_t<V>, lanes_of<V> / 2>;
    const auto bits = as<float_bits<V>>(values);
    return least_lane(lesser(as<part>(low_half(bits)), as<part>(high_half(bits))));
  } else {
    STRIDA_UNROLL
    for (int round = 0; round < __builtin_ctz(lanes_of<V>); ++round)
      values = lesser(shuffle<unzip<0>>(values, values), shuffle<unzip<1>>(values, values));
    return values[0];
  }
}

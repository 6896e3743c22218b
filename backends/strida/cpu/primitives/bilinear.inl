// What the operators that sample between pixels share, a vector of points at a time.

#include <strida/ops/cubic.inl>
#include <strida/ops/sampling/axis.inl>

/// `value` holds the taps row by row.
template <class V, int Taps>
STRIDA_INLINE V blend(const V (&x)[Taps], const V (&y)[Taps], const V* value) {
  V rows[Taps];
  STRIDA_UNROLL
  for (int j = 0; j < Taps; ++j) rows[j] = weighted_sum(x, value + j * Taps);
  return Taps == 1 ? value[0] : weighted_sum(y, rows);
}

/// Two neighbouring elements for each lane, with one load a pair.
template <class R, class T, class Offset>
STRIDA_INLINE void gather_pairs(const T* data, const Offset* offsets, wide<R> (&value)[2]) {
  if constexpr (sizeof(T) == 1) {
    const auto both = [&]<int... Lane>(std::integer_sequence<int, Lane...>) STRIDA_INLINE_LAMBDA {
      return widen(
          rebind<std::uint16_t, wide<R>>{load_bits<std::uint16_t>(data + offsets[Lane])...});
    }(std::make_integer_sequence<int, lanes<R>>{});
    value[0] = __builtin_convertvector(both & 255, wide<R>);
    value[1] = __builtin_convertvector(both >> 8, wide<R>);
  } else {
    constexpr int pairs = granule_lanes<R> / 2;
    wide<R> halves[2];
    STRIDA_UNROLL
    for (int side = 0; side < 2; ++side) {
      const auto offset = [&](int pair) {
        return offsets[(pair / pairs * 2 + side) * pairs + pair % pairs];
      };
      if constexpr (sizeof(T) == 8) {
        granule<R> parts[granules];
        STRIDA_UNROLL
        for (int part = 0; part < granules; ++part)
          parts[part] = load<granule<R>>(data + offset(part));
        halves[side] = join_granules<R>(parts);
      } else if constexpr (sizeof(T) == 4) {
        halves[side] =
            as<wide<R>>(load_lanes<double>([&](int pair) { return data + offset(pair); }));
      } else if constexpr (sizeof(T) == 2) {
        using word = std::uint32_t;
        const auto words = [&]<int... Pair>(std::integer_sequence<int, Pair...>) {
          return vec<word, sizeof...(Pair)>{load_bits<word>(data + offset(Pair))...};
        }(std::make_integer_sequence<int, lanes<R> / 2>{});
        halves[side] = from_stored<wide<R>, T>(as<rebind<stored_lane_t<T>, wide<R>>>(words));
      }
    }
    value[0] = shuffle<unzip<0>>(halves[0], halves[1]);
    value[1] = shuffle<unzip<1>>(halves[0], halves[1]);
  }
}

/// The same with the set's gather instructions, if it has any.
template <class R, class T>
STRIDA_INLINE void gather_listed_pairs(const T* data, const int32_t* offsets, wide<R> (&value)[2]) {
  using V = wide<R>;
  using ints = rebind<int32_t, V>;
  if constexpr (!has_gathers || sizeof(T) == 8 || sizeof(T) == 1) {
    int64_t each[lanes<R>];
    STRIDA_UNROLL
    for (int lane = 0; lane < lanes<R>; ++lane) each[lane] = in_register(offsets[lane]);
    gather_pairs<R>(data, each, value);
  } else if constexpr (sizeof(T) == 4) {
    using half_ints = vec<int32_t, lanes<R> / 2>;
    const auto low = as<V>(gather_double_words(data, load_bits<half_ints>(offsets)));
    const auto high =
        as<V>(gather_double_words(data, load_bits<half_ints>(offsets + lanes<R> / 2)));
    value[0] = shuffle<across_granules<unzip<0>>>(low, high);
    value[1] = shuffle<across_granules<unzip<1>>>(low, high);
  } else {
    const auto codes = as<ints>(gather_words(data, load_bits<ints>(offsets)));
    value[0] = decode(T{}, narrow(std::uint16_t{}, codes & 0xffff));
    value[1] = decode(T{}, narrow(std::uint16_t{}, (codes >> 16) & 0xffff));
  }
}

template <class V, class T>
STRIDA_INLINE V gather_listed(const T* data, const int32_t* offsets) {
  if constexpr (has_gathers && sizeof(T) == 4) {
    return gather_words(data, load_bits<rebind<int32_t, V>>(offsets));
  } else {
    return gather<V>(data, offsets);
  }
}

/// Splits a vector's worth of (x, y) pairs.
template <class R>
STRIDA_INLINE void load_points(const R* pairs, wide<R> (&coordinate)[2]) {
  if constexpr (granules > 2) {
    const auto low = load<wide<R>>(pairs);
    const auto high = load<wide<R>>(pairs + lanes<R>);
    coordinate[0] = shuffle<across_granules<unzip<0>>>(low, high);
    coordinate[1] = shuffle<across_granules<unzip<1>>>(low, high);
  } else {
    wide<R> halves[2];
    STRIDA_UNROLL
    for (int side = 0; side < 2; ++side) {
      granule<R> parts[granules];
      STRIDA_UNROLL
      for (int part = 0; part < granules; ++part) {
        parts[part] = load<granule<R>>(pairs + (2 * part + side) * granule_lanes<R>);
      }
      halves[side] = join_granules<R>(parts);
    }
    coordinate[0] = shuffle<unzip<0>>(halves[0], halves[1]);
    coordinate[1] = shuffle<unzip<1>>(halves[0], halves[1]);
  }
}

// What the operators that sample between pixels share, a vector of points at a time.

#include <strida/ops/cubic.inl>
#include <strida/ops/sampling/axis.inl>

template <class V, int Taps>
STRIDA_INLINE V weighted_sum(const V (&weight)[Taps], const V (&value)[Taps]) {
  V sum = weight[0] * value[0];
  STRIDA_UNROLL
  for (int k = 1; k < Taps; ++k) sum = multiply_add(weight[k], value[k], sum);
  return sum;
}

template <class V, int Taps>
STRIDA_INLINE V blend(const V (&x)[Taps], const V (&y)[Taps], const V (&value)[Taps][Taps]) {
  V rows[Taps];
  STRIDA_UNROLL
  for (int j = 0; j < Taps; ++j) rows[j] = weighted_sum(x, value[j]);
  return Taps == 1 ? value[0][0] : weighted_sum(y, rows);
}

/// Two neighbouring elements for each lane, with one load a pair.
template <class R, class T>
STRIDA_INLINE void gather_pairs(const T* data, const int64_t (&offsets)[lanes<R>],
                                wide<R> (&value)[2]) {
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
    } else {
      using word = std::conditional_t<sizeof(T) == 4, double, std::uint32_t>;
      const auto words = [&]<int... Pair>(std::integer_sequence<int, Pair...>) {
        return vec<word, sizeof...(Pair)>{load_bits<word>(data + offset(Pair))...};
      }(std::make_integer_sequence<int, lanes<R> / 2>{});
      halves[side] = from_stored<wide<R>, T>(as<rebind<stored_lane_t<T>, wide<R>>>(words));
    }
  }
  value[0] = shuffle<unzip<0>>(halves[0], halves[1]);
  value[1] = shuffle<unzip<1>>(halves[0], halves[1]);
}

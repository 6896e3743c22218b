// What the kernels that read the input at a chunk's taps share.

/// A group's weights, or their derivatives.
template <class V, class R, int Taps, int Size>
STRIDA_INLINE void load_factors(const R (&table)[2][Taps][Size], V (&factor)[2][Taps]) {
  STRIDA_UNROLL
  for (int i = 0; i < 2 * Taps; ++i)
    factor[i / Taps][i % Taps] = Taps == 1 ? V{} : load<V>(table[i / Taps][i % Taps]);
}

/// Adds the gradients by (x, y) of a group's points to `sums`, given the sum over channels of
/// upstream times input at each tap.
template <class R, int Taps>
STRIDA_INLINE void add_grid_gradient(const tap_group<R, Taps>& group,
                                     const wide<R> (&total)[Taps * Taps], R* sums) {
  using V = wide<R>;
  V weight[2][Taps];
  V derivative[2][Taps];
  load_factors(group.weight, weight);
  load_factors(group.derivative, derivative);
  const V by_x = blend(derivative[0], weight[1], total);
  const V by_y = blend(weight[0], derivative[1], total);
  const V pairs[2] = {shuffle<zip<0>>(by_x, by_y), shuffle<zip<1>>(by_x, by_y)};
  STRIDA_UNROLL
  for (int part = 0; part < 2 * granules; ++part) {
    R* const sum = sums + part * granule_lanes<R>;
    store(sum, load<granule<R>>(sum) + granule_at(pairs[part % 2], part / 2));
  }
}

template <class R, int Taps>
STRIDA_INLINE bool all_regular(const tap_group<R, Taps>& group) {
  return sign_bits(load_bits<typename tap_group<R, Taps>::ints>(group.corner) == irregular) == 0;
}

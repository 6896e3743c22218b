/// `count` fills whole vectors, and no value is NaN.
template <class R>
STRIDA_INLINE best_entry<R> best_of(const R* values, const typename point_tree<R>::index* numbers,
                                    int64_t count) {
  using V = wide<R>;
  using Ints = mask_t<V>;
  V most = load<V>(values);
  for (int64_t i = lanes<R>; i < count; i += lanes<R>) most = greater(most, load<V>(values + i));
  const R value = -least_lane(-most);
  Ints first = splat<Ints>(point_tree<R>::unused);
  for (int64_t i = 0; i < count; i += lanes<R>) {
    const Ints own = load_bits<Ints>(numbers + i);
    first = ((load<V>(values + i) == value) & (own < first)) ? own : first;
  }
  return {value, least_lane(first)};
}

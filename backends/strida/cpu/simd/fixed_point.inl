// The integer products that filters of bytes are made of. No sum may leave its lane's range.

/// Each pair of neighbouring 16-bit lanes gives the 32-bit sum of its products.
template <class Words>
STRIDA_INLINE auto dot_pairs(Words a, Words b) {
  vec<int32_t, lanes_of<Words> / 2> sums{};
  for (int i = 0; i < lanes_of<Words>; ++i) sums[i / 2] += int32_t{a[i]} * b[i];
  return sums;
}

/// The same for unsigned bytes and the signed bytes of `weights`, with 16-bit sums.
template <class Bytes>
STRIDA_INLINE auto dot_byte_pairs(Bytes bytes, Bytes weights) {
  using words = vec<short, lanes_of<Bytes> / 2>;
  using codes = rebind<std::uint16_t, words>;
  return as<words>(as<codes>(bytes) & 255) * (as<words>(as<codes>(weights) << 8) >> 8) +
         as<words>(as<codes>(bytes) >> 8) * (as<words>(weights) >> 8);
}

/// a * fraction / 2^15, to nearest.
template <class Words>
STRIDA_INLINE Words times_fraction(Words a, Words fraction) {
  for (int i = 0; i < lanes_of<Words>; ++i)
    a[i] = static_cast<short>((int32_t{a[i]} * fraction[i] + (1 << 14)) >> 15);
  return a;
}

/// Saturates 32-bit lanes to short, or 16-bit ones to unsigned bytes. Each granule of the result
/// holds that of `a`, and then that of `b`.
template <class V>
STRIDA_INLINE auto pack(V a, V b) {
  using T = std::conditional_t<sizeof(lane_t<V>) == 4, short, std::uint8_t>;
  constexpr int side = granule_lanes<lane_t<V>>;
  vec<T, 2 * lanes_of<V>> packed{};
  for (int i = 0; i < lanes_of<V>; ++i) {
    packed[i / side * side + i] = convert<T>(a[i]);
    packed[i / side * side + i + side] = convert<T>(b[i]);
  }
  return packed;
}

/// Lines up to this long are ranked by comparing all their pairs.
inline constexpr int64_t longest_counted = 64;

/// Lists the places of `count` keys in their order. The array has room for a last whole vector.
template <class Key>
void order_by_counting(const Key* keys, int64_t count, int32_t* places) {
  using V = wide<std::make_signed_t<Key>>;
  const V sign = splat<V>(lowest<lane_t<V>>);
  for (int64_t first = 0; first < count; first += lanes<Key>) {
    const V own = load_bits<V>(keys + first) ^ sign;
    const V numbers = iota<V>() + splat<V>(first);
    const int64_t end = std::min(first + lanes<Key>, count);
    const auto other = [&](int64_t i) STRIDA_INLINE_LAMBDA { return splat<V>(keys[i]) ^ sign; };
    // A comparison gives -1. An equal key comes first if its place is the earlier.
    V ranks = splat<V>(first);
    for (int64_t i = 0; i < first; ++i) ranks += other(i) > own;
    for (int64_t i = first; i < end; ++i)
      ranks -= (other(i) < own) | ((other(i) == own) & (splat<V>(i) < numbers));
    for (int64_t i = end; i < count; ++i) ranks -= other(i) < own;
    for (int64_t i = first; i < end; ++i) places[ranks[i - first]] = static_cast<int32_t>(i);
  }
}

/// A bit for each of `count` values, at most 64, that may rank before `limit`, or with `or_level`
/// beside it. NaN always may.
template <class T>
std::uint64_t contenders(const T* values, int64_t count, T limit, bool largest, bool or_level) {
  using V = wide<T>;
  if (count < 64) return (std::uint64_t{1} << count) - 1;
  const V bound = splat<V>(limit);
  const auto all_but = [&](const auto& loses) STRIDA_INLINE_LAMBDA {
    std::uint64_t lost = 0;
    STRIDA_UNROLL
    for (int i = 0; i < 64; i += lanes<T>)
      lost |= std::uint64_t{sign_bits(loses(load<V>(values + i)))} << i;
    return ~lost;
  };
  if (largest) {
    return or_level ? all_but([&](V x) { return x < bound; })
                    : all_but([&](V x) { return x <= bound; });
  }
  return or_level ? all_but([&](V x) { return x > bound; })
                  : all_but([&](V x) { return x >= bound; });
}

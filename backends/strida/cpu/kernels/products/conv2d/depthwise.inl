/// For each pair, out[second + c] = the sum over the taps of band[first + start + c] * filters(tap,
/// c), for c below `chunk`, which is whole cache lines.
template <class R>
void convolve_channels(const row_pair* pairs, int64_t count, const R* band, const int64_t* starts,
                       int64_t taps, const R* filters, int64_t chunk, R* out) {
  constexpr int windows = 8;
  for (int64_t first = 0; first < count; first += windows) {
    const R* from[windows];
    STRIDA_UNROLL
    for (int i = 0; i < windows; ++i) from[i] = band + pairs[std::min(first + i, count - 1)].first;
    for (int64_t c = 0; c < chunk; c += lanes<R>) {
      wide<R> sums[windows] = {};
      for (int64_t tap = 0; tap < taps; ++tap) {
        const auto factors = load<wide<R>>(filters + tap * chunk + c);
        STRIDA_UNROLL
        for (int i = 0; i < windows; ++i)
          sums[i] = multiply_add(factors, load<wide<R>>(from[i] + (starts[tap] + c)), sums[i]);
      }
      STRIDA_UNROLL
      for (int i = 0; i < windows; ++i) {
        if (first + i < count) store(out + pairs[first + i].second + c, sums[i]);
      }
    }
  }
}

/// to[i] is the maximum of `taps` values that lie `step` apart from from[i] on, and NaN wins. It
/// reads and writes whole vectors.
template <class R>
void running_maxima(R* to, const R* from, int64_t count, int64_t taps, int64_t step) {
  for (int64_t i = 0; i < count; i += lanes<R>) {
    auto best = load<wide<R>>(from + i);
    for (int64_t tap = 1; tap < taps; ++tap) {
      const auto value = load<wide<R>>(from + i + tap * step);
      best = best == best ? greater(best, value) : best;
    }
    store(to + i, best);
  }
}

/// The same, with the winner's number among the taps: the first maximum, or the last NaN.
template <class R>
void running_winners(R* to, winning_tap<R>* which, const R* from, int64_t count, int64_t taps,
                     int64_t step) {
  using V = wide<R>;
  for (int64_t i = 0; i < count; i += lanes<R>) {
    V best = load<V>(from + i);
    mask_t<V> winner{}, number{};
    for (int64_t tap = 1; tap < taps; ++tap) {
      const V value = load<V>(from + i + tap * step);
      const auto wins = (value > best) | (value != value);
      number += 1;
      best = wins ? value : best;
      winner = wins ? number : winner;
    }
    store(to + i, best);
    store_bits(which + i, winner);
  }
}

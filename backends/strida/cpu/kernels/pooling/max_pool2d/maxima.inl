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

// The one kernel of resampling: each output line is a weighted sum of neighbouring input lines. A
// line is a row in the vertical pass, and a pixel's channels or a strip's column in the horizontal.

template <class R>
struct lines {
  R* data;
  int64_t pitch;
};

/// `Vectors` vectors of one output line. `Taps` is the row's count, or 0 for any.
template <int Vectors, int Taps, class R>
STRIDA_INLINE void filter_vectors(const R* weight, int64_t count, const R* from, int64_t pitch, R* to) {
  using V = wide<R>;
  V sum[Vectors] = {};
  const auto add = [&](int64_t k) {
    const V w = splat<V>(weight[k]);
    STRIDA_UNROLL
    for (int i = 0; i < Vectors; ++i) sum[i] += w * load<V>(from + k * pitch + i * lanes<R>);
  };
  if constexpr (Taps > 0) {
    STRIDA_UNROLL
    for (int k = 0; k < Taps; ++k) add(k);
  } else {
    for (int64_t k = 0; k < count; ++k) add(k);
  }
  STRIDA_UNROLL
  for (int i = 0; i < Vectors; ++i) store(to + i * lanes<R>, sum[i]);
}

template <int Taps, class R>
STRIDA_INLINE void filter_line(const R* weights, int64_t count, const R* from, int64_t pitch, R* to,
                               int64_t length) {
  constexpr int64_t width = lanes<R>;
  // A copy of the weights cannot alias the output, so it stays in registers.
  R copy[Taps + 1];
  STRIDA_UNROLL
  for (int k = 0; k < Taps; ++k) copy[k] = weights[k];
  const R* const weight = Taps > 0 ? copy : weights;
  int64_t i = 0;
  for (; i + 4 * width <= length; i += 4 * width) {
    filter_vectors<4, Taps>(weight, count, from + i, pitch, to + i);
  }
  for (; i < length; i += width) {
    const int64_t at = std::min(i, length - width);
    filter_vectors<1, Taps>(weight, count, from + at, pitch, to + at);
  }
}

/// Output lines [first, first + count) of `matrix`, each `length` long. `in` starts at input line
/// `first_read`.
template <class R>
[[gnu::noinline]] void filter(const band_matrix<R>& matrix, int64_t first, int64_t count,
                              lines<const R> in, int64_t first_read, lines<R> out, int64_t length) {
  constexpr int strip = resample_plan::strip_rows;
  const auto for_each_line = [&](const auto& run) {
    const auto* row = matrix.rows + first;
    for (R* to = out.data; count > 0; --count, ++row, to += out.pitch) {
      run(row->weight, row->count, in.data + (row->count > 0 ? row->first - first_read : 0) * in.pitch, to);
    }
  };
  if (length == strip && in.pitch == strip) {
    for_each_line([&](const R* weight, int64_t taps, const R* from, R* to) {
      if (taps == 4) return filter_vectors<strip / lanes<R>, 4>(weight, taps, from, strip, to);
      if (taps == 8) return filter_vectors<strip / lanes<R>, 8>(weight, taps, from, strip, to);
      filter_vectors<strip / lanes<R>, 0>(weight, taps, from, strip, to);
    });
  } else if (length >= lanes<R>) {
    for_each_line([&](const R* weight, int64_t taps, const R* from, R* to) {
      if (taps == 4) return filter_line<4>(weight, taps, from, in.pitch, to, length);
      if (taps == 8) return filter_line<8>(weight, taps, from, in.pitch, to, length);
      filter_line<0>(weight, taps, from, in.pitch, to, length);
    });
  } else {
    for_each_line([&](const R* weight, int64_t taps, const R* from, R* to) {
      wide<R> sum{};
      for (int64_t k = 0; k < taps; ++k) sum += weight[k] * load_first<wide<R>>(from + k * in.pitch, length);
      store_first(to, sum, length);
    });
  }
}

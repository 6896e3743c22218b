// The one kernel of resizing: each output line is a weighted sum of neighbouring input lines. A
// line is a row in the vertical pass, and a pixel's channels or a strip's column in the horizontal.

/// The input lines of one output line. `Taps` is their number, or 0 for any.
template <class R, int Taps>
struct line_filter {
  using V = wide<R>;
  const R* from;
  int64_t pitch;
  const R* weights;
  int64_t count;
  V weight[Taps > 0 ? Taps : 1];

  STRIDA_INLINE line_filter(const R* first, int64_t line_pitch,
                            const typename band_matrix<R>::row& row)
      : from(first), pitch(line_pitch), weights(row.weight), count(row.count) {
    STRIDA_UNROLL
    for (int k = 0; k < Taps; ++k) weight[k] = splat<V>(weights[k]);
  }

  template <int Vectors, bool Stream = false>
  STRIDA_INLINE void vectors(R* to, int64_t at) const {
    V sum[Vectors];
    STRIDA_UNROLL
    for (int i = 0; i < Vectors; ++i) {
      sum[i] = Taps > 0 ? weight[0] * load<V>(from + at + i * lanes<R>) : V{};
      STRIDA_UNROLL
      for (int k = 1; k < Taps; ++k)
        sum[i] = multiply_add(weight[k], load<V>(from + k * pitch + at + i * lanes<R>), sum[i]);
    }
    for (int64_t k = 0; Taps == 0 && k < count; ++k) {
      STRIDA_UNROLL
      for (int i = 0; i < Vectors; ++i)
        sum[i] = multiply_add(splat<V>(weights[k]), load<V>(from + k * pitch + at + i * lanes<R>),
                              sum[i]);
    }
    STRIDA_UNROLL
    for (int i = 0; i < Vectors; ++i) {
      Stream ? stream_bits(to + at + i * lanes<R>, sum[i]) : store(to + at + i * lanes<R>, sum[i]);
    }
  }

  /// The same sums as `vectors`, for any short stretch.
  [[gnu::noinline]] static void stretch(const R* from, int64_t pitch, const R* weights,
                                        int64_t count, R* to, int64_t at, int64_t end) {
    for (; at < end; at += lanes<R>) {
      V sum{};
      for (int64_t k = 0; k < count; ++k)
        sum =
            multiply_add(splat<V>(weights[k]), load_up_to<V>(from + k * pitch + at, end - at), sum);
      store_up_to(to + at, sum, end - at);
    }
  }

  STRIDA_INLINE void run(R* to, int64_t length, bool stream, lookahead& next) const {
    constexpr int64_t width = lanes<R>;
    constexpr int line_vectors = cache_line / vector_bytes;
    int64_t at = 0;
    if (const line_range whole = stream ? whole_lines(to, length) : line_range{};
        whole.begin < whole.end) {
      fetch_partial_lines(to, length, whole);
      for (at = whole.begin; at < whole.end; at += line_vectors * width) {
        next.step();
        vectors<line_vectors, true>(to, at);
      }
      if (whole.begin > 0)
        line_filter<R, 0>::stretch(from, pitch, weights, count, to, 0, whole.begin);
      if (at < length) line_filter<R, 0>::stretch(from, pitch, weights, count, to, at, length);
      return;
    }
    if (length < width)
      return line_filter<R, 0>::stretch(from, pitch, weights, count, to, 0, length);
    for (; at + 4 * width <= length; at += 4 * width) {
      next.step();
      // Stores retire in order, so a line that is not yet in the cache holds up all the later ones.
      prefetch_bytes(to + at + 2048 / sizeof(R), 4 * vector_bytes);
      vectors<4>(to, at);
    }
    for (; at < length; at += width) vectors<1>(to, std::min(at, length - width));
  }
};

/// Calls run(line_filter, output line). Enlargements have 2 or 4 taps, and the adjoint of a
/// doubling, or a halving with antialiasing, has 8.
template <class R, class Run>
STRIDA_INLINE void for_each_line(const filter_job<R>& job, int64_t pitch, const Run& run) {
  const auto* const end = job.matrix.rows + job.first + job.count;
  const R* const data = job.in.data;
  const int64_t offset = job.first_read;
  const int64_t out_pitch = job.out.pitch;
  R* to = job.out.data;
  for (const auto* row = job.matrix.rows + job.first; row != end; ++row, to += out_pitch) {
    if (row->count == 4) {
      run(line_filter<R, 4>(data + (row->first - offset) * pitch, pitch, *row), to);
    } else if (row->count == 2) {
      run(line_filter<R, 2>(data + (row->first - offset) * pitch, pitch, *row), to);
    } else if (row->count == 8) {
      run(line_filter<R, 8>(data + (row->first - offset) * pitch, pitch, *row), to);
    } else {
      run(line_filter<R, 0>(data + (row->count > 0 ? row->first - offset : 0) * pitch, pitch, *row),
          to);
    }
  }
}

template <class R>
[[gnu::noinline]] void filter(const filter_job<R>& job, int64_t length, bool stream,
                              lookahead& ahead) {
  constexpr int strip = resize_plan::strip_rows;
  lookahead next = ahead;
  if (length == strip && job.in.pitch == strip) {
    // A step for each four vectors, as in longer lines, but kept out of this short loop.
    for (int64_t done = 0; done < job.count * strip; done += 4 * lanes<R>) next.step();
    for_each_line(job, strip, [&](const auto& line, R* to) STRIDA_INLINE_LAMBDA {
      line.template vectors<strip / lanes<R>>(to, 0);
    });
  } else {
    for_each_line(job, job.in.pitch, [&](const auto& line, R* to) STRIDA_INLINE_LAMBDA {
      line.run(to, length, stream, next);
    });
  }
  ahead = next;
}

/// The vertical pass of a shrinking, which converts the input as it reads it and skips the rows
/// that have no weight. `top` is in row 0, and `pitch` counts elements.
template <class T, class R>
void shrink_rows(const band_matrix<R>& matrix, int64_t first, int64_t count, const std::byte* top,
                 int64_t pitch, pitched<R> out, int64_t length) {
  using V = wide<R>;
  constexpr int vectors = 4;
  for (int64_t output = first; output < first + count; ++output) {
    const auto row = matrix.rows[output];
    const T* const from = reinterpret_cast<const T*>(top) + (row.count > 0 ? row.first * pitch : 0);
    const int64_t ahead =
        (matrix.reads(std::min(output + 1, matrix.outputs - 1), 1).first - row.first) * pitch;
    R* const to = out.data + (output - first) * out.pitch;
    int64_t at = 0;
    for (; at + vectors * lanes<R> <= length; at += vectors * lanes<R>) {
      V sum[vectors] = {};
      for (int64_t k = 0; k < row.count; ++k) {
        const T* const line = from + k * pitch + at;
        prefetch_bytes<2>(line + ahead, vectors * lanes<R> * sizeof(T));
        STRIDA_UNROLL
        for (int i = 0; i < vectors; ++i)
          sum[i] = multiply_add(splat<V>(row.weight[k]), load<V>(line + i * lanes<R>), sum[i]);
      }
      STRIDA_UNROLL
      for (int i = 0; i < vectors; ++i) store(to + at + i * lanes<R>, sum[i]);
    }
    for (; at < length; at += lanes<R>) {
      V sum{};
      for (int64_t k = 0; k < row.count; ++k)
        sum = multiply_add(splat<V>(row.weight[k]),
                           load_up_to<V>(from + k * pitch + at, length - at), sum);
      store_up_to(to + at, sum, length - at);
    }
  }
}

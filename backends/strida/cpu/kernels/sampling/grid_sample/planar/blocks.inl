// Reads and adds to the blocks of pixels that a table lists, a vector of points at a time.

template <class R, int D>
struct point_blocks {
  using V = wide<R>;

  V weight[D][2];
  mask_t<V> is_tap[D][2];

  STRIDA_INLINE point_blocks(const point_table<R, D>& table, int64_t first) {
    STRIDA_UNROLL
    for (int i = 0; i < 2 * D; ++i) {
      const V given = load<V>(table.weight[i / 2][i % 2] + first);
      is_tap[i / 2][i % 2] = given >= V{};
      weight[i / 2][i % 2] = keep(is_tap[i / 2][i % 2], given);
    }
  }

  /// The sum of a block's values times `factor` along each axis. A pixel that is no tap may be NaN.
  template <int Axis = D - 1>
  STRIDA_INLINE V blend(const V (&factor)[D][2], const V* value) const {
    if constexpr (Axis < 0) {
      return *value;
    } else {
      return multiply_add(factor[Axis][1],
                          keep(is_tap[Axis][1], blend<Axis - 1>(factor, value + (1 << Axis))),
                          factor[Axis][0] * keep(is_tap[Axis][0], blend<Axis - 1>(factor, value)));
    }
  }
};

template <class R, int D>
STRIDA_INLINE mask_t<wide<R>> nearest_is_inside(const point_table<R, D>& table, int64_t first) {
  // The least, and not the sum: where the last axis misses a slab, the others are not set.
  auto least = load<wide<R>>(table.weight[0][0] + first);
  STRIDA_UNROLL
  for (int axis = 1; axis < D; ++axis)
    least = lesser(least, load<wide<R>>(table.weight[axis][0] + first));
  return least >= wide<R>{};
}

/// Reads one plane at the blocks of a chunk. `Plain` knows that its pixels are next to each other,
/// and that the points are not sparse.
template <class T, class R, int D, bool Plain = false>
class block_reader {
 public:
  using V = wide<R>;
  static constexpr int taps = 1 << D;

  STRIDA_INLINE block_reader(const chunk_reading<R, D>& job, const T* plane)
      : job_(job), plane_(plane) {
    STRIDA_UNROLL
    for (int row = 0; row < taps / 2; ++row) rows_[row] = plane + job.frame.offset(2 * row);
    // The next rows of points most often read the rows below these. A slanted warp changes rows too
    // often for the processor's own prefetcher.
    below_ = rows_[taps / 2 - 1] + 2 * int64_t{job.frame.step[1]};
  }

  STRIDA_INLINE V nearest(int64_t first) const {
    fetch<1>(first);
    return gather_listed<V>(plane_, job_.table.corner + first);
  }

  STRIDA_INLINE void read(int64_t first, V (&value)[taps]) const {
    fetch<taps / 2>(first);
    if (!Plain && job_.frame.step[0] != 1) [[unlikely]] {
      V single[taps];
      read_singly(plane_, job_.frame, job_.table.corner + first, single);
      STRIDA_UNROLL
      for (int tap = 0; tap < taps; ++tap) value[tap] = single[tap];
      return;
    }
    STRIDA_UNROLL
    for (int row = 0; row < taps / 2; ++row) {
      V pair[2];
      gather_listed_pairs<R>(rows_[row], job_.table.corner + first, pair);
      value[2 * row] = pair[0];
      value[2 * row + 1] = pair[1];
    }
  }

 private:
  [[gnu::noinline]] static void read_singly(const T* plane, pixel_frame<D> frame,
                                            const int32_t* corners, V* value) {
    for (int tap = 0; tap < taps; ++tap)
      value[tap] = gather_listed<V>(plane + frame.offset(tap), corners);
  }

  template <int Rows>
  STRIDA_INLINE void fetch(int64_t first) const {
    constexpr int64_t ahead = 32;
    const bool is_sparse = !Plain && job_.sparse;
    if (!is_sparse) __builtin_prefetch(below_ + job_.table.corner[first]);
    const int64_t end = is_sparse ? std::min(first + ahead + lanes<R>, job_.count) : first;
    for (int64_t point = first + ahead; point < end; ++point) {
      STRIDA_UNROLL
      for (int row = 0; row < Rows; ++row)
        __builtin_prefetch(rows_[row] + job_.table.corner[point]);
    }
  }

  chunk_reading<R, D> job_;
  const T* plane_;
  const T* rows_[taps / 2];
  const T* below_;
};

template <bool Plain, class T, class R, int D>
[[gnu::noinline]] void sample_vectors(const chunk_reading<R, D>& job, bool nearest, const T* plane,
                                      R* out, lookahead next) {
  using V = wide<R>;
  const block_reader<T, R, D, Plain> reader(job, plane);
  const point_table<R, D>& table = job.table;
  const auto sample = [&](int64_t first) STRIDA_INLINE_LAMBDA {
    if (!Plain && nearest) return keep(nearest_is_inside(table, first), reader.nearest(first));
    V value[1 << D];
    reader.read(first, value);
    const point_blocks<R, D> blocks(table, first);
    return blocks.blend(blocks.weight, value);
  };
  const int64_t count = job.count;
  int64_t first = 0;
  for (; first + lanes<R> <= count; first += lanes<R>) {
    if (first % 32 == 0) {
      next.step();
      prefetch_bytes(out + first + chunk_points, 32 * sizeof(R));
    }
    store(out + first, sample(first));
  }
  if (first < count) store_first(out + first, sample(first), count - first);
}

/// Meanwhile fetches `next`.
template <class T, class R, int D>
void sample_blocks(const chunk_reading<R, D>& job, bool nearest, const T* plane, R* out,
                   lookahead next) {
  const bool is_plain = !nearest && job.frame.step[0] == 1 && !job.sparse;
  (is_plain ? sample_vectors<true, T, R, D> : sample_vectors<false, T, R, D>)(job, nearest, plane,
                                                                              out, next);
}

/// Adds each point's gradient by its coordinates to `sums`, which has a row for each axis.
template <class T, class R, int D>
void grid_gradient_of_blocks(const chunk_reading<R, D>& job, const T* plane, const R* upstream,
                             R* sums) {
  using V = wide<R>;
  const block_reader<T, R, D> reader(job, plane);
  const point_table<R, D>& table = job.table;
  for (int64_t first = 0, count = job.count; first < count; first += lanes<R>) {
    __builtin_prefetch(upstream + first + chunk_points);
    const V g = load<V>(upstream + first);
    V value[1 << D];
    reader.read(first, value);
    const point_blocks<R, D> blocks(table, first);
    STRIDA_UNROLL
    for (V& each : value) each *= g;
    STRIDA_UNROLL
    for (int axis = 0; axis < D; ++axis) {
      const V derivative = load<V>(table.derivative[axis] + first);
      V factor[D][2];
      STRIDA_UNROLL
      for (int i = 0; i < 2 * D; ++i)
        factor[i / 2][i % 2] = i / 2 != axis ? blocks.weight[i / 2][i % 2]
                               : i % 2 == 0  ? -derivative
                                             : derivative;
      R* const sum = sums + axis * chunk_pitch + first;
      store(sum, load<V>(sum) + blocks.blend(factor, value));
    }
  }
}

/// Adds the points in order. A pixel that is no tap gets zero, so its sum does not depend on how
/// the image is cut into slabs.
template <class R, int D>
void scatter_to_blocks(const point_table<R, D>& table, int64_t count, bool nearest,
                       pixel_frame<D> frame, pitched<R> sums, int64_t channels,
                       pitched<const R> upstream) {
  using V = wide<R>;
  constexpr int taps = 1 << D;
  int64_t offsets[taps];
  for (int tap = 0; tap < taps; ++tap) offsets[tap] = frame.offset(tap);
  for (int64_t first = 0; first < count; first += lanes<R>) {
    const int32_t* const corners = table.corner + first;
    const auto used = first_lanes<V>(count - first);
    if (nearest) {
      for (unsigned left = sign_bits(used & nearest_is_inside(table, first)); left != 0;
           left &= left - 1) {
        const int lane = __builtin_ctz(left);
        for (int64_t channel = 0; channel < channels; ++channel)
          sums[channel][corners[lane]] += upstream[channel][first + lane];
      }
      continue;
    }
    const point_blocks<R, D> blocks(table, first);
    const unsigned live = sign_bits(used & (blocks.is_tap[D - 1][0] | blocks.is_tap[D - 1][1]));
    for (int64_t channel = 0; live != 0 && channel < channels; ++channel) {
      const R* const from = upstream[channel] + first;
      __builtin_prefetch(from + chunk_points);
      V share[taps];
      share[0] = load<V>(from);
      STRIDA_UNROLL
      for (int axis = 0; axis < D; ++axis) {
        STRIDA_UNROLL
        for (int tap = 0; tap < 1 << axis; ++tap) {
          share[tap + (1 << axis)] =
              keep(blocks.is_tap[axis][1], share[tap] * blocks.weight[axis][1]);
          share[tap] = keep(blocks.is_tap[axis][0], share[tap] * blocks.weight[axis][0]);
        }
      }
      R shares[taps][lanes<R>];
      STRIDA_UNROLL
      for (int tap = 0; tap < taps; ++tap) store(shares[tap], share[tap]);
      R* const plane = sums[channel];
      for (unsigned left = live; left != 0; left &= left - 1) {
        const int lane = __builtin_ctz(left);
        R* const corner = plane + corners[lane];
        STRIDA_UNROLL
        for (int tap = 0; tap < taps; ++tap) corner[offsets[tap]] += shares[tap][lane];
      }
    }
  }
}

// Weighted sums over cells: the channels of one pixel, together in memory and padded to whole
// vectors. Operators with irregular taps list them here, and one set of kernels serves them all.

template <class R>
struct cell_taps {
  static constexpr int most = 64;

  int count = 0;
  int64_t offset[most];
  R weight[most];
};

/// Lists what produce(add) passes to add(offset, weight), and calls use(taps) for each batch.
template <class R, class Produce, class Use>
STRIDA_INLINE void for_each_batch(const Produce& produce, const Use& use) {
  cell_taps<R> taps;
  int count = 0;
  produce([&](int64_t offset, R weight) STRIDA_INLINE_LAMBDA {
    taps.offset[count] = offset;
    taps.weight[count] = weight;
    if (++count < taps.most) return;
    taps.count = std::exchange(count, 0);
    use(taps);
  });
  taps.count = count;
  if (count > 0) use(taps);
}

template <int Vectors, class R>
STRIDA_INLINE void gather_vectors(const R* cells, const cell_taps<R>& taps, R* sums) {
  wide<R> sum[Vectors];
  STRIDA_UNROLL
  for (int i = 0; i < Vectors; ++i) sum[i] = load<wide<R>>(sums + i * lanes<R>);
  for (int tap = 0; tap < taps.count; ++tap) {
    STRIDA_UNROLL
    for (int i = 0; i < Vectors; ++i) {
      const auto cell = load<wide<R>>(cells + taps.offset[tap] + i * lanes<R>);
      sum[i] = multiply_add(splat<wide<R>>(taps.weight[tap]), cell, sum[i]);
    }
  }
  STRIDA_UNROLL
  for (int i = 0; i < Vectors; ++i) store(sums + i * lanes<R>, sum[i]);
}

/// sums += the weighted cells.
template <class R>
[[gnu::noinline]] void gather_cells(const R* cells, const cell_taps<R>& taps, int64_t channels,
                                    R* sums) {
  int64_t c = 0;
  for (; c + 4 * lanes<R> <= channels; c += 4 * lanes<R>)
    gather_vectors<4>(cells + c, taps, sums + c);
  for (; c < channels; c += lanes<R>) gather_vectors<1>(cells + c, taps, sums + c);
}

/// The same for channels that lie `stride` apart, and are not padded.
template <class R>
[[gnu::noinline]] void gather_planes(const R* planes, int64_t stride, const cell_taps<R>& taps,
                                     int64_t channels, R* sums) {
  constexpr int chains = 4;
  for (int64_t c = 0; c < channels; c += chains) {
    const R* plane[chains];
    R sum[chains] = {};
    STRIDA_UNROLL
    for (int i = 0; i < chains; ++i) plane[i] = planes + std::min(c + i, channels - 1) * stride;
    for (int tap = 0; tap < taps.count; ++tap) {
      STRIDA_UNROLL
      for (int i = 0; i < chains; ++i) sum[i] += taps.weight[tap] * plane[i][taps.offset[tap]];
    }
    for (int64_t i = 0; i < std::min<int64_t>(chains, channels - c); ++i) sums[c + i] += sum[i];
  }
}

/// cell += weight * values
template <class R>
STRIDA_INLINE void add_to_cell(R* cell, R weight, const R* values, int64_t channels) {
  for (int64_t c = 0; c < channels; c += lanes<R>)
    store(cell + c,
          multiply_add(splat<wide<R>>(weight), load<wide<R>>(values + c), load<wide<R>>(cell + c)));
}

template <class R>
[[gnu::noinline]] void scatter_cells(R* cells, const cell_taps<R>& taps, int64_t channels,
                                     const R* values) {
  for (int tap = 0; tap < taps.count; ++tap)
    add_to_cell(cells + taps.offset[tap], taps.weight[tap], values, channels);
}

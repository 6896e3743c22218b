// A run of one row's channels stays in registers while its pairs pass. A member of `sources` or
// more stands for none.

/// Writes the dense tile `part` of the result, whose last vector may spill. `filter` has a row of
/// channels at each of `tap_offsets`.
template <class R>
void depthwise_rows(const index_lists<>& given, const view<const R, 2>& values, const R* filter,
                    const int64_t* tap_offsets, const box<2>& part, R* tile) {
  using V = wide<R>;
  const index_lists<> lists = given;
  const pitched<const R> rows{values.data() + part.origin[1], values.stride(0)};
  const int64_t sources = values.extent(0);
  const int64_t channels = part.shape[1];
  filter += part.origin[1];
  for (int64_t row = part.origin[0], end = row + part.shape[0]; row < end;
       ++row, tile += channels) {
    const int64_t first = lists.first_slot(row);
    const int64_t last = lists.end_slot(row);
    for_each_channel_run<V>(0, channels, [&]<class Run>(Run run) STRIDA_INLINE_LAMBDA {
      // From the run's first channel, each vector lies at a constant offset.
      const Run at_start{0, run.count};
      const pitched<const R> own_rows{rows.data + run.first, rows.pitch};
      const R* const own_filter = filter + run.first;
      V sums[Run::vectors] = {};
      for (int64_t slot = first; slot < last && lists.member(slot) < sources; ++slot) {
        const R* const source = own_rows[lists.member(slot)];
        const R* const weights = own_filter + tap_offsets[lists.tap(slot)];
        STRIDA_UNROLL
        for (int i = 0; i < Run::vectors; ++i)
          sums[i] = multiply_add(at_start.template read<V>(source, i),
                                 at_start.template read<V>(weights, i), sums[i]);
      }
      STRIDA_UNROLL
      for (int i = 0; i < Run::vectors; ++i) store(tile + run.first + i * lanes<R>, sums[i]);
    });
  }
}

/// Adds the products of the pairs of lists [first, end) to their taps' rows of `sums`. All the rows
/// are padded to `channels`, which fill whole vectors.
template <class R>
void add_depthwise_products(const index_lists<>& given, int64_t first, int64_t end,
                            pitched<const R> rows, int64_t sources, pitched<const R> upstream,
                            pitched<R> sums, int64_t channels) {
  using V = wide<R>;
  const index_lists<> lists = given;
  for (int64_t row = first; row < end; ++row) {
    const int64_t begin = lists.first_slot(row);
    const int64_t last = lists.end_slot(row);
    for_each_channel_run<V>(0, channels, [&]<class Run>(Run run) STRIDA_INLINE_LAMBDA {
      V held[Run::vectors];
      STRIDA_UNROLL
      for (int i = 0; i < Run::vectors; ++i)
        held[i] = load<V>(upstream[row] + run.first + i * lanes<R>);
      for (int64_t slot = begin; slot < last && lists.member(slot) < sources; ++slot) {
        const R* const source = rows[lists.member(slot)] + run.first;
        R* const total = sums[lists.tap(slot)] + run.first;
        STRIDA_UNROLL
        for (int i = 0; i < Run::vectors; ++i) {
          const int at = i * lanes<R>;
          store(total + at, multiply_add(load<V>(source + at), held[i], load<V>(total + at)));
        }
      }
    });
  }
}

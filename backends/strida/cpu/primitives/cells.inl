// A channel gets the same bits in a run of any length, and so however the channels are shared out.

template <int Vectors, class R>
STRIDA_INLINE void gather_vectors(const R* cells, tap_list<R> rows, tap_list<R> cols, R* sums) {
  using V = wide<R>;
  V sum[Vectors];
  STRIDA_UNROLL
  for (int i = 0; i < Vectors; ++i) sum[i] = load<V>(sums + i * lanes<R>);
  for (const cell_tap<R>& row : rows) {
    for (const cell_tap<R>& col : cols) {
      const R* const cell = cells + row.offset + col.offset;
      const V weight = splat<V>(row.weight * col.weight);
      STRIDA_UNROLL
      for (int i = 0; i < Vectors; ++i)
        sum[i] = multiply_add(weight, load<V>(cell + i * lanes<R>), sum[i]);
    }
  }
  STRIDA_UNROLL
  for (int i = 0; i < Vectors; ++i) store(sums + i * lanes<R>, sum[i]);
}

template <int Vectors, class R>
STRIDA_INLINE void scatter_vectors(R* cells, tap_list<R> rows, tap_list<R> cols, const R* values) {
  using V = wide<R>;
  V value[Vectors];
  STRIDA_UNROLL
  for (int i = 0; i < Vectors; ++i) value[i] = load<V>(values + i * lanes<R>);
  for (const cell_tap<R>& row : rows) {
    for (const cell_tap<R>& col : cols) {
      R* const cell = cells + row.offset + col.offset;
      const V weight = splat<V>(row.weight * col.weight);
      STRIDA_UNROLL
      for (int i = 0; i < Vectors; ++i)
        store(cell + i * lanes<R>, multiply_add(weight, value[i], load<V>(cell + i * lanes<R>)));
    }
  }
}

/// sums += the weighted cells.
template <class R>
void gather_cells(const R* cells, cell_sums<R> job, R* sums) {
  for (int64_t i = 0; i < job.count; ++i, sums += job.pitch) {
    int64_t c = 0;
    for (; c + 3 * lanes<R> < job.channels; c += 4 * lanes<R>)
      gather_vectors<4>(cells + c, job.rows, job.cols[i], sums + c);
    for (; c < job.channels; c += lanes<R>)
      gather_vectors<1>(cells + c, job.rows, job.cols[i], sums + c);
  }
}

/// cells += the weighted values.
template <class R>
void scatter_cells(R* cells, cell_sums<R> job, const R* values) {
  for (int64_t i = 0; i < job.count; ++i, values += job.pitch) {
    int64_t c = 0;
    for (; c + 3 * lanes<R> < job.channels; c += 4 * lanes<R>)
      scatter_vectors<4>(cells + c, job.rows, job.cols[i], values + c);
    for (; c < job.channels; c += lanes<R>)
      scatter_vectors<1>(cells + c, job.rows, job.cols[i], values + c);
  }
}

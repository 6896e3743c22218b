// Both passes gather through the neighbour map, with lanes across the channels.

/// `Vectors` vectors of channels, the last of which may hold only `count` of them.
template <class V, int Vectors>
struct channel_run {
  static constexpr int vectors = Vectors;
  int64_t first;
  int64_t count;

  template <class T>
  STRIDA_INLINE V load_from(const T* row, int vector) const {
    if constexpr (Vectors == 1) return load_up_to<V>(row + first, count);
    return load<V>(row + first + vector * lanes_of<V>);
  }
};

/// The last run may overlap the one before.
template <class V, class Visit>
STRIDA_INLINE void for_each_channel_run(int64_t first, int64_t end, const Visit& visit) {
  constexpr int width = lanes_of<V>;
  if (end - first < width) return visit(channel_run<V, 1>{first, end - first});
  for (; first + 8 * width <= end; first += 8 * width) visit(channel_run<V, 8>{first, 0});
  for (; first + 2 * width <= end; first += 2 * width) visit(channel_run<V, 2>{first, 0});
  for (; first < end; first += width) visit(channel_run<V, 1>{std::min(first, end - width), width});
}

/// Fetches the row that the pair a little after `pair` names. Reads no further than `end_pair`.
template <class T>
STRIDA_INLINE void fetch_ahead(const view<const T, 2>& rows, const int32_t* list, int64_t pair,
                               int64_t end_pair, int64_t first, int64_t bytes) {
  constexpr int64_t ahead = 16;
  prefetch_bytes(rows.data() + list[std::min(pair + ahead, end_pair - 1)] * rows.stride(0) + first,
                 bytes);
}

/// Writes the maxima for `part` to dense rows. A row's last vector may spill into the next row.
template <class T, class R>
[[gnu::noinline]] void pool_rows(sparse_max_pool3d_op op, view<const T, 2> values, box<2> part,
                                 R* out) {
  using V = wide<R>;

  const int32_t* const begin = op.inputs_of.begin + part.origin[0];
  for (int64_t row = 0; row < part.shape[0]; ++row, out += part.shape[1]) {
    const V start =
        splat<V>(op.options.floor_at_zero || begin[row] == begin[row + 1] ? 0 : -infinity<R>);
    for_each_channel_run<V>(
        part.origin[1], part.origin[1] + part.shape[1],
        [&]<class Run>(Run run) STRIDA_INLINE_LAMBDA {
          V most[Run::vectors];
          STRIDA_UNROLL
          for (V& lane : most) lane = start;
          for (int64_t pair = begin[row]; pair < begin[row + 1]; ++pair) {
            fetch_ahead(values, op.inputs_of.rows, pair, begin[part.shape[0]], run.first,
                        Run::vectors * lanes<R> * sizeof(T));
            const T* const input = values.data() + op.inputs_of.rows[pair] * values.stride(0);
            STRIDA_UNROLL
            for (int i = 0; i < Run::vectors; ++i) {
              // `greater` keeps an old NaN, and the mask's ones make a new one.
              const V value = run.load_from(input, i);
              most[i] = as<V>(as<mask_t<V>>(greater(value, most[i])) | (value != value));
            }
          }
          STRIDA_UNROLL
          for (int i = 0; i < Run::vectors; ++i)
            store(out + run.first - part.origin[1] + i * lanes<R>, most[i]);
        });
  }
}

/// A site earns gradient where it equals the maximum. A NaN is the maximum of any window.
template <class V>
STRIDA_INLINE mask_t<V> is_maximum(V value, V most) {
  return (value == most) | (value != value);
}

/// Replaces each maximum by the row of the first site that has it, or -1, in the same bits.
template <class T, class R>
[[gnu::noinline]] void name_first_maxima(sparse_max_pool3d_op op, view<const T, 2> values,
                                         box<2> part, R* maxima) {
  using V = wide<R>;
  const int64_t channels = part.shape[1];
  for (int64_t row = part.origin[0]; row < part.origin[0] + part.shape[0];
       ++row, maxima += channels) {
    for (int64_t c = 0; c < channels; c += lanes<R>) {
      const V most = load<V>(maxima + c);
      auto winner = splat<mask_t<V>>(-1);
      for (int64_t pair = op.inputs_of.begin[row + 1] - 1; pair >= op.inputs_of.begin[row];
           --pair) {
        const int32_t input = op.inputs_of.rows[pair];
        const V value = load_up_to<V>(&values(input, part.origin[1] + c), channels - c);
        winner = is_maximum(value, most) ? splat<mask_t<V>>(input) : winner;
      }
      store_up_to(maxima + c, as<V>(winner), channels - c);
    }
  }
}

template <bool FirstOnly, class T, class G, class R>
[[gnu::noinline]] void route_gradient(neighbours outputs, view<const T, 2> values,
                                      view<const R, 2> maxima, view<const G, 2> upstream,
                                      box<2> part, R* out) {
  using V = wide<R>;
  const int32_t* const begin = outputs.begin + part.origin[0];
  for (int64_t row = 0; row < part.shape[0]; ++row, out += part.shape[1]) {
    const T* const input = &values(part.origin[0] + row, 0);
    const auto own_row = splat<mask_t<V>>(part.origin[0] + row);
    for_each_channel_run<V>(
        part.origin[1], part.origin[1] + part.shape[1],
        [&]<class Run>(Run run) STRIDA_INLINE_LAMBDA {
          V sum[Run::vectors] = {};
          for (int64_t pair = begin[row];
               pair < begin[row + 1] && outputs.rows[pair] < maxima.extent(0); ++pair) {
            fetch_ahead(maxima, outputs.rows, pair, begin[part.shape[0]], run.first,
                        Run::vectors * sizeof(V));
            fetch_ahead(upstream, outputs.rows, pair, begin[part.shape[0]], run.first,
                        Run::vectors * lanes<R> * sizeof(G));
            const R* const most = maxima.data() + outputs.rows[pair] * maxima.stride(0);
            const G* const g = upstream.data() + outputs.rows[pair] * upstream.stride(0);
            STRIDA_UNROLL
            for (int i = 0; i < Run::vectors; ++i) {
              const auto earns = FirstOnly
                                     ? as<mask_t<V>>(run.load_from(most, i)) == own_row
                                     : is_maximum(run.load_from(input, i), run.load_from(most, i));
              sum[i] += keep(earns, run.load_from(g, i));
            }
          }
          STRIDA_UNROLL
          for (int i = 0; i < Run::vectors; ++i)
            store(out + run.first - part.origin[1] + i * lanes<R>, sum[i]);
        });
  }
}

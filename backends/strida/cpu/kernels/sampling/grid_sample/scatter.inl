// The kernels for the input's gradient.

template <class R, int Taps>
[[gnu::noinline]] row_span rows_touched(const grid_sample_op<R>& op, const R* pairs,
                                        int64_t count) {
  using V = wide<R>;
  const sample_axis<R> axis = op.axes[1];
  V low = splat<V>(axis.beyond);
  V high = splat<V>(-1);
  for_each_point_vector(pairs, count, [&](int64_t, const V(&coordinate)[2]) STRIDA_INLINE_LAMBDA {
    const auto taps = taps_of<Taps>(axis, coordinate[1]);
    STRIDA_UNROLL
    for (int k = 0; k < Taps; ++k) {
      low = lesser(low, taps.index[k]);
      high = greater(high, taps.index[k]);
    }
  });
  const auto lows = to_int(low);
  const auto highs = to_int(high);
  row_span span{lows[0], highs[0]};
  for (int lane = 1; lane < lanes<R>; ++lane) {
    span = {std::min(span.first, +lows[lane]), std::max(span.last, +highs[lane])};
  }
  return {std::max(span.first, 0), std::min(span.last, static_cast<int32_t>(axis.length - 1))};
}

/// Adds upstream[point][channel], weighted, at each point's taps. A whole vector may be loaded from
/// the last point's last channel; what its spare lanes hold only reaches the pixels' spare lanes.
template <class V, bool Single, class R, int Taps>
[[gnu::noinline]] void scatter_across_channels(gradient_band<R> band,
                                               const tap_group<R, Taps>* groups, int64_t count,
                                               const R* upstream, lookahead next,
                                               lookahead next_grid) {
  using ints = typename tap_group<R, Taps>::ints;
  constexpr int size = lanes<R>;
  const auto elsewhere = splat<ints>(band.size() - band.pitch);
  const pitched<R> sums{band.sums, 1};  // The table holds offsets.
  for (int64_t first = 0; first < count; first += size, ++groups) {
    next.step();
    next_grid.step();
    tap_table<R, Taps * Taps, size> table;
    groups->multiply_weights(table.weight);
    ints touches{};
    STRIDA_UNROLL
    for (int tap = 0; tap < Taps * Taps; ++tap) {
      ints offset;
      const ints inside =
          groups->locate(tap, {band.width, band.rows}, {band.pitch, band.width * band.pitch},
                         band.first_row, offset);
      store_bits(table.pixel[tap], inside ? offset : elsewhere);
      touches |= inside;
    }
    unsigned pending = sign_bits(touches) & ((1U << std::min<int64_t>(size, count - first)) - 1);
    for (; pending != 0; pending &= pending - 1) {
      const int lane = __builtin_ctz(pending);
      point_taps<V, Taps * Taps, R>(sums, table, lane)
          .scatter(Single ? 1 : band.channels, upstream + (first + lane) * band.channels);
    }
  }
}

template <class R, int Taps>
void scatter_to_band(const gradient_band<R>& band, const void* table, int64_t count,
                     const R* upstream, lookahead next, lookahead next_grid) {
  const auto* const groups = static_cast<const tap_group<R, Taps>*>(table);
  if (band.pitch == granule_lanes<R>)
    return scatter_across_channels<granule<R>, true>(band, groups, count, upstream, next,
                                                     next_grid);
  if constexpr (granules > 1 && Taps == 2) {
    if (band.pitch == lanes<R>)
      return scatter_across_channels<wide<R>, true>(band, groups, count, upstream, next, next_grid);
  }
  scatter_across_channels<wide<R>, false>(band, groups, count, upstream, next, next_grid);
}

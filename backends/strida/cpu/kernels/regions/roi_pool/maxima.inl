/// Writes the maxima of a tile's bins to `values`, or with `Places` their pixels to `winners`, for
/// `Vectors` vectors of channels.
template <int Vectors, bool Places, class R>
void pool_pixels(const view<const R, 2>& pixels, const bin_tile& bins, R* values,
                 int32_t* winners) {
  using V = wide<R>;
  using Ints = mask_t<V>;
  const auto width = static_cast<int32_t>(pixels.extent(1));
  const int64_t down = pixels.stride(0);
  const int64_t across = pixels.stride(1);
  for (const bin_range rows : bins.rows) {
    for (const bin_range cols : bins.cols) {
      V best[Vectors];
      Ints places[Vectors];
      STRIDA_UNROLL
      for (int i = 0; i < Vectors; ++i) {
        best[i] = splat<V>(rows.size() > 0 && cols.size() > 0 ? roi_pool_op<R>::floor : 0);
        places[i] = splat<Ints>(-1);
      }
      for (int32_t y = rows.begin; y < rows.end; ++y) {
        for (int32_t x = cols.begin; x < cols.end; ++x) {
          const R* const pixel = pixels.data() + y * down + x * across;
          const Ints place = splat<Ints>(y * width + x);
          STRIDA_UNROLL
          for (int i = 0; i < Vectors; ++i) {
            const V value = load<V>(pixel + i * lanes<R>);
            if constexpr (Places) places[i] = value > best[i] ? place : places[i];
            best[i] = greater(value, best[i]);
          }
        }
      }
      STRIDA_UNROLL
      for (int i = 0; i < Vectors; ++i) {
        if constexpr (Places) {
          store_bits(winners + i * lanes<R>,
                     __builtin_convertvector(places[i], rebind<int32_t, V>));
        } else {
          store(values + i * lanes<R>, best[i]);
        }
      }
      Places ? void(winners += bins.pitch) : void(values += bins.pitch);
    }
  }
}

/// The same for pixels of `channels`, which fill whole vectors.
template <bool Places, class R>
void pool_channels(const view<const R, 2>& pixels, int64_t channels, const bin_tile& bins,
                   R* values, int32_t* winners) {
  const auto from = [&](int64_t c) {
    return view<const R, 2>({}, pixels.data() + c, pixels.shape(), pixels.strides());
  };
  int64_t c = 0;
  for (; c + 4 * lanes<R> <= channels; c += 4 * lanes<R>)
    pool_pixels<4, Places>(from(c), bins, values + c, winners + c);
  for (; c < channels; c += lanes<R>)
    pool_pixels<1, Places>(from(c), bins, values + c, winners + c);
}

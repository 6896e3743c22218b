// Moves rows of channels between a sparse array and a dense one.

template <class R, class T>
STRIDA_INLINE void copy_channels(R* to, const T* from, int64_t stride, int64_t count) {
  int64_t c = 0;
  for (; stride == 1 && c + lanes<R> <= count; c += lanes<R>)
    store(to + c, load<wide<R>>(from + c));
  for (; c < count; ++c) to[c] = convert<R>(from[c * stride]);
}

template <class T, class R>
void gather_sites(context& ctx, const site_list& sites, const view<const T, 5>& dense,
                  const sink<R, 2>& out) {
  produce_tiles(ctx, out, 2, [&](const box<2>& part, R* tile) {
    for (int64_t row = 0; row < part.shape[0]; ++row) {
      const dims<4> at = sites.site(part.origin[0] + row);
      if (!sites.has_cell(part.origin[0] + row)) {
        std::fill_n(tile + row * part.shape[1], part.shape[1], R{});
        continue;
      }
      copy_channels(tile + row * part.shape[1], &dense(at[0], at[1], at[2], at[3], part.origin[1]),
                    dense.stride(4), part.shape[1]);
    }
  });
}

/// A tile's cells have consecutive keys, so its sites are one run of the sorted list.
template <class T, class R>
void scatter_sites(context& ctx, const site_list& sites, const view<const T, 2>& values,
                   const sink<R, 5>& out) {
  produce_tiles(ctx, out, 1, [&](const box<5>& part, R* tile) {
    const dims<5>& at = part.origin;
    const int64_t channels = part.shape[4];
    const int64_t first = site_key({at[0], at[1], at[2], at[3]}, sites.shape);
    const int64_t end = first + product(part.shape) / channels;
    std::fill_n(tile, product(part.shape), R{});
    for (int64_t i = std::lower_bound(sites.keys, sites.keys + sites.count, first) - sites.keys;
         i < sites.count && sites.keys[i] < end; ++i) {
      copy_channels(tile + (sites.keys[i] - first) * channels, &values(sites.rows[i], at[4]),
                    values.stride(1), channels);
    }
  });
}

// Bicubic kernels for any strides, in which a vector holds one channel of several points.

/// Calls visit(channel, values) with each channel's values at the taps of one group.
template <class T, class R, int Taps, class Visit>
STRIDA_INLINE void for_each_plane(const image_planes<T>& image, const tap_group<R, Taps>& group,
                                  const Visit& visit) {
  using V = wide<R>;
  using ints = typename tap_group<R, Taps>::ints;
  V value[Taps * Taps];
  if (image.stride[0] == 1 && all_regular(group)) {
    int64_t corners[lanes<R>];
    STRIDA_UNROLL
    for (int lane = 0; lane < lanes<R>; ++lane) corners[lane] = in_register(group.corner[lane]);
    // The next rows of points most often read the rows below these. A slanted warp changes rows too
    // often for the processor's own prefetcher.
    const int64_t below = corners[0] + (image.uncached ? (Taps + 1) * int64_t{image.stride[1]} : 0);
    for (int64_t channel = 0; channel < image.channels; ++channel) {
      const T* const plane = image.data + channel * image.channel_stride;
      __builtin_prefetch(plane + below);
      STRIDA_UNROLL
      for (int tap = 0; tap < Taps * Taps; tap += 2) {
        V pair[2];
        gather_pairs<R>(plane + tap / Taps * image.stride[1] + tap % Taps, corners, pair);
        value[tap] = pair[0];
        value[tap + 1] = pair[1];
      }
      visit(channel, value);
    }
    return;
  }
  int32_t offsets[Taps * Taps][lanes<R>];
  mask_t<V> inside[Taps * Taps];
  unsigned any_inside = 0;
  for (int tap = 0; tap < Taps * Taps; ++tap) {
    ints offset;
    const ints contained = group.locate(tap, image.length, image.stride, 0, offset);
    store_bits(offsets[tap], keep(contained, offset));
    inside[tap] = __builtin_convertvector(contained, mask_t<V>);
    any_inside |= sign_bits(contained);
  }
  for (int64_t channel = 0; channel < image.channels; ++channel) {
    const T* const plane = image.data + channel * image.channel_stride;
    for (int tap = 0; tap < Taps * Taps; ++tap) {
      value[tap] = any_inside != 0 ? keep(inside[tap], gather<V>(plane, offsets[tap])) : V{};
    }
    visit(channel, value);
  }
}

/// Writes out[channel][point], in whole vectors, with `pitch` between channels.
template <class T, class R, int Taps>
[[gnu::noinline]] void sample_across_points(image_planes<T> image, const void* table, int64_t count,
                                            R* out, int64_t pitch, lookahead next,
                                            lookahead destination) {
  const auto* groups = static_cast<const tap_group<R, Taps>*>(table);
  using V = wide<R>;
  for (int64_t first = 0; first < count; first += lanes<R>, ++groups) {
    next.step();
    destination.step();
    V weight[2][Taps];
    load_factors(groups->weight, weight);
    for_each_plane(image, *groups,
                   [&](int64_t channel, const V(&value)[Taps * Taps]) STRIDA_INLINE_LAMBDA {
                     store(out + channel * pitch + first, blend(weight[0], weight[1], value));
                   });
  }
}

/// Adds each point's gradient by (x, y) to `sums`, given upstream[channel][point].
template <class T, class R, int Taps>
[[gnu::noinline]] void grid_gradient_across_points(image_planes<T> image, const void* table,
                                                   int64_t count, const R* upstream, int64_t pitch,
                                                   R* sums, lookahead next) {
  const auto* groups = static_cast<const tap_group<R, Taps>*>(table);
  using V = wide<R>;
  for (int64_t first = 0; first < count; first += lanes<R>, ++groups) {
    next.step();
    V total[Taps * Taps] = {};
    for_each_plane(image, *groups,
                   [&](int64_t channel, const V(&value)[Taps * Taps]) STRIDA_INLINE_LAMBDA {
                     const V g = load_up_to<V>(upstream + channel * pitch + first, count - first);
                     STRIDA_UNROLL
                     for (int tap = 0; tap < Taps * Taps; ++tap) total[tap] += g * value[tap];
                   });
    add_grid_gradient(*groups, total, sums + 2 * first);
  }
}
